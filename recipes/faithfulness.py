"""Checks that explanations are faithful, on generated posts that nothing was trained on.

    python -m recipes.faithfulness DATA [--profile default] [--posts 30]

Each sentence of a flagged post is cut out of the post itself, and the rest goes through `detect`.
The score must rise more without the sentence ranked first than without another, picked at random,
on 80% of the posts. A ranking by chance would reach 50%. It exits 1 otherwise.
"""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from calibrate.data.turns import in_turn
from recipes.open_data import cropped, read_corpus
from recipes.sources import VALIDATION
from telescope import Detector, Post
from telescope.cli.terminal import loading_models, progress

TARGET = 0.8
FEWEST_SENTENCES = 3


class Outcome(NamedTuple):
    beats_another: bool
    beats_all: bool
    unscored: bool  # without the first sentence the post has no score, which counts as a miss


def outcomes(detector: Detector, posts: Iterable[Post], seed: int = 0) -> Iterator[Outcome]:
    """One for each post that is flagged and has enough sentences."""
    chance = random.Random(seed)
    for post in posts:
        if detector.detect([post])[0].label != "machine":
            continue
        explanation = detector.explain(post)
        if len(explanation.sentences) < FEWEST_SENTENCES:
            continue
        ranked = sorted(explanation.sentences, key=lambda sentence: -(sentence.effect or 0.0))
        text, language = post.text, explanation.verdict.language
        shorter = [
            replace(post, text=(text[:start] + text[end:].lstrip()).strip(), language=language)
            for _, (start, end), _ in ranked
        ]
        first, *others = (verdict.score for verdict in detector.detect(shorter))
        wins = [first is not None and other is not None and first > other for other in others]
        yield Outcome(chance.choice(wins), all(wins), first is None)


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds unseen/.")],
    profile: str = "default",
    posts: Annotated[int, typer.Option(min=1, help="How many flagged posts to check.")] = 30,
    characters: Annotated[int, typer.Option(help="Longer texts are cut to this.")] = 600,
    seed: int = 0,
) -> None:
    rows = [
        cropped(row, characters)
        for row in read_corpus(data / "unseen")
        if row["source"] in VALIDATION and row["label"] != "human"
    ]
    # To save scoring the many that have too few sentences.
    rows = [row for row in rows if sum(map(row["text"].count, ".!?\n")) >= FEWEST_SENTENCES - 1]
    candidates = (Post(row["text"]) for row in in_turn(rows, lambda row: row["source"]))
    with loading_models(profile):
        detector = Detector.load(profile)
    found = []
    with progress("Flagged posts", posts) as bar:
        for outcome in islice(outcomes(detector, candidates, seed), posts):
            found.append(outcome)
            bar.advance(1)
    another, every, unscored = (sum(each[at] for each in found) for at in range(3))
    print(f"{detector.name}: {len(found)} flagged posts of {FEWEST_SENTENCES} sentences or more")
    print(f"the first sentence moves the score more than another: {another} (target {TARGET:.0%})")
    print(f"more than every other: {every}")
    print(f"left with no score, and counted as misses: {unscored}")
    raise typer.Exit(0 if len(found) == posts and another >= TARGET * posts else 1)


if __name__ == "__main__":
    typer.run(main)
