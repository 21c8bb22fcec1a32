"""Measures `telescope adapt` on the outside accounts: python -m recipes.adapting DATA_FOLDER

Each campaign is learned from half of its authors, and from 400 posts by half of the people. It is
measured on the other halves, and on outside sources. The pair's share is the same before and after,
so this runs only the campaign's probe, and counts the flags that it gives by itself.
"""

import gzip
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import typer

from calibrate.adapting.campaign import fit_campaign
from calibrate.adapting.decisions import word_overlap
from calibrate.data.examples import seeded_share
from calibrate.data.scoring import CachedScoring
from calibrate.training.background import Background
from calibrate.training.probes import logits
from recipes import held_out
from recipes.open_data import Row, cropped, post_of, read_corpus, take
from recipes.sources import VALIDATION
from telescope.profiles.profile import Profile
from telescope.profiles.weights import Weights
from telescope.settings import Settings

TAUGHT = {"machine": 100, "human": 400}
TESTED = {"machine": 150, "human": 600}
CROP = 200


def campaigns(data: Path) -> dict[str, list[Row]]:
    """First each generated source against all the people, then two against their own kind."""
    sources = defaultdict(list)
    with gzip.open(data / "accounts/unseen.jsonl.gz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            sources[row["source"]].append(row)
    people = [row for own in sources.values() for row in own if row["label"] == "human"]
    generated = {name: own for name, own in sorted(sources.items()) if own[0]["label"] == "machine"}
    reviews = [row for row in read_corpus(data / "unseen") if row["source"] == "fake_reviews_ptbr"]
    return {name: own + people for name, own in generated.items()} | {
        "tweepfake, matched": sources["tweepfake_bots"] + sources["tweepfake_humans"],
        "fake_reviews_ptbr, matched": reviews,
    }


def group_of(row: Row) -> str:
    return row.get("author") or row["group"]


def half(rows: list[Row], first: bool, counts: dict[str, int]) -> list[Row]:
    own = [row for row in rows if (seeded_share(0, "adapt", group_of(row)) < 0.5) == first]
    own.sort(key=lambda row: seeded_share(0, "order", row["text"]))
    return [
        cropped(row, CROP)
        for label, count in counts.items()
        for row in take((r for r in own if r["label"] == label), count, lambda r: r["source"])
    ]


def main(data: Path, profile: str = "default") -> None:
    scoring = CachedScoring(Profile.load(profile), Settings.load())
    reader = scoring.pipeline.scorers[0].parts["encoder"]
    background = Background.among(Weights(reader.spec.weights))

    def read(rows: list[Row]) -> tuple[list[Row], np.ndarray, np.ndarray]:
        posts = [scoring.pipeline.prepare(post_of(r)) for r in rows]
        kept = [row for row, post in zip(rows, posts, strict=True) if post.segments]
        states = scoring.states(reader, [post.segments[0].text for post in posts if post.segments])
        return kept, np.array(states), np.array([row["label"] == "human" for row in kept])

    outside = [r for r in held_out.outside_sample(data, VALIDATION, 100) if r["label"] == "human"]
    others, other_states, _ = read(outside)
    print("Campaign: recall at 1%; recall and false positives at its cut; elsewhere; word overlap")
    for name, rows in campaigns(data).items():
        taught, states, is_human = read(half(rows, True, TAUGHT))
        probe = fit_campaign(states, is_human, list(map(group_of, taught)), background, None)
        texts = [[r["text"] for r in taught if r["label"] == label] for label in TAUGHT]
        _, states, is_human = read(half(rows, False, TESTED))
        humans, machines = logits(probe, states[is_human]), logits(probe, states[~is_human])
        known = {row["source"] for row in rows}
        languages = {row["language"] for row in taught if row["label"] == "machine"}
        elsewhere = [
            logit < 0 and row["language"] in languages
            for row, logit in zip(others, logits(probe, other_states), strict=True)
            if row["source"] not in known
        ]
        print(
            f"{name:28}{(machines < np.quantile(humans, 0.01)).mean():6.1%};"
            f"{(machines < 0).mean():6.1%} of {len(machines)},{(humans < 0).mean():5.1%} of"
            f" {len(humans)};{np.mean(elsewhere):6.2%}; {word_overlap(*texts):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
