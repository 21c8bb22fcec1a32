"""Measures `telescope campaigns`: python -m recipes.campaign_groups --help

The streams are simulated: each text gets an author of its own, and a time. `recipes.default` fits
the thresholds with `fit_threads`.
"""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from calibrate.data.cache import DiskResults
from calibrate.fitting.accounts import ACCOUNT_FPR, exceeded_by, fit_accounts
from recipes.figures import grouped
from recipes.held_out import POST_CHARACTERS, outside_sample
from recipes.open_data import Row, cropped, judge_with, read_corpus
from recipes.sources import TEST, VALIDATION
from telescope import Post, Verdict
from telescope.accounts.score import FEWEST_POSTS
from telescope.campaigns import find_campaigns
from telescope.campaigns.grouping import threads_of
from telescope.campaigns.linkage import Points, Vectors
from telescope.campaigns.score import FEWEST_ACCOUNTS, campaign_thresholds
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import AccountThresholds
from telescope.scoring.judging import Judgement
from telescope.settings import Settings
from telescope.text.markup import shown_text

# Generated sources in which a row's `group` is its prompt or its subject.
BRIEFED = ("caricature_tweets", "alpaca_eval_posts", "bias_bench_replies", "bias_bench_users")
FEWEST, MOST = 10, 30  # accounts in a campaign
PEOPLE_TO_EACH = 10
DAY = datetime(2026, 3, 1, tzinfo=UTC)


class Flagged(NamedTuple):
    named: list[Row]
    score: float


class Texts:
    """Gives each row its `evidence` and `flagged`, and keeps its embedding."""

    def __init__(self, rows: Sequence[Row], judgements: Sequence[Judgement]) -> None:
        from telescope.campaigns.embedding import embed

        settings = Settings.load()
        for row, judgement in zip(rows, judgements, strict=True):
            row.update(evidence=judgement.evidence, flagged=judgement.label == "machine")
        words = [_words(row) for row in rows]
        vectors = embed(words, store=DiskResults(settings.cache_dir))
        self._vectors = dict(zip(words, vectors, strict=True))

    def embed(self, words: Sequence[str]) -> Vectors:
        return np.array([self._vectors[each] for each in words])

    def vectors(self, rows: Sequence[Row]) -> Vectors:
        return self.embed(list(map(_words, rows)))

    def threads(self, rows: Sequence[Row], fewest: int) -> list[list[Row]]:
        """The groups that the embedding finds among the rows that have evidence."""
        if not (rows := [row for row in rows if row["evidence"] is not None]):
            return []
        points = Points(self.vectors(rows), np.zeros(len(rows)), span=1)
        found = threads_of(points, np.arange(len(rows)))
        return [[rows[at] for at in thread] for thread in found if len(thread) >= fewest]

    def flagged(
        self, rows: Sequence[Row], thresholds: AccountThresholds, chance: random.Random
    ) -> list[Flagged]:
        """The `machine` groups of a day on which people post throughout, and a campaign for 3 h."""
        posts, verdicts = [], []
        for name, row in ((str(at), row) for at, row in enumerate(rows)):
            hour = chance.uniform(0, 24) if row["label"] == "human" else chance.uniform(10, 13)
            posts.append(Post(row["text"], name, author=name, time=DAY + timedelta(hours=hour)))
            verdicts.append(Verdict(id=name, label="human", profile="", evidence=row["evidence"]))
        found = find_campaigns(posts, verdicts, thresholds=thresholds, embed=self.embed)
        return [
            Flagged([rows[int(at)] for at in each.posts], each.score)
            for each in found
            if each.label == "machine"
        ]


def _words(row: Row) -> str:
    return shown_text(row["text"], "auto").own.text


def fit_threads(people: Sequence[Row], judgements: Sequence[Judgement]) -> AccountThresholds:
    """A group is built around suspect posts, so real ones pass the simulated threshold too often.

    It is raised to where only one thread in a hundred gives such a group.
    """
    known, chance = Texts(people, judgements), random.Random(0)
    cells = grouped(people, lambda row: (row["source"], row["language"])).values()
    threads = [thread for own in cells for thread in known.threads(own, FEWEST_POSTS)]
    fitted = fit_accounts(
        (str(number), row["evidence"]) for number, own in enumerate(threads) for row in own
    )
    scores = [group.score for own in cells for group in known.flagged(own, fitted, chance)]
    large = sum(len(thread) >= FEWEST_ACCOUNTS for thread in threads)
    print(f"{fitted}: of {large} threads, {len(scores)} pass.")
    scores += [fitted.threshold] * (large - len(scores))
    highest = max(scores, default=fitted.threshold)  # with under 99 threads, none may pass
    return fitted.model_copy(update={"threshold": exceeded_by(ACCOUNT_FPR, scores) or highest})


def main(
    data: Path,
    test: Annotated[
        bool, typer.Option(help="On the test sources, not the validation ones.")
    ] = False,
    profile: str = "default",
    briefs: Annotated[int, typer.Option(help="The most campaigns of each source.")] = 5,
    human_texts: Annotated[int, typer.Option(help="The most of each source.")] = 200,
    draws: int = 5,
) -> None:
    """Measure on the unseen sources."""
    sources, loaded, chance = TEST if test else VALIDATION, Profile.load(profile), random.Random(0)
    sample = outside_sample(data, sources, human_texts)
    people = grouped((row for row in sample if row["label"] == "human"), lambda row: row["source"])
    rivals = [row for row in sample if row["source"] in people and row["label"] == "machine"]
    rivals = [row for row in rivals if row["task"] != "rewrite"]
    campaigns = _campaigns(data, sources, briefs)
    everyone = [row for own in people.values() for row in own]
    rows = [*everyone, *rivals, *(row for own in campaigns for row in own)]
    known = Texts(rows, judge_with(loaded)(rows))
    print(thresholds := campaign_thresholds(loaded))
    flagged_in = partial(known.flagged, thresholds=thresholds, chance=chance)

    days = []
    for campaign in campaigns * draws:
        own = chance.sample(campaign, chance.randint(FEWEST, len(campaign)))
        days.append((own, chance.sample(everyone, PEOPLE_TO_EACH * len(own))))
    _report(f"{len(campaigns)} campaigns among other subjects", days, flagged_in)

    threads = {name: known.threads(own, FEWEST_ACCOUNTS) for name, own in people.items()}
    flagged = [group.named for own in people.values() for group in flagged_in(own)]
    every_thread = [thread for own in threads.values() for thread in own]
    print(
        f"People's threads: {len(flagged)} groups flagged, of {len(every_thread)} threads;"
        f" {_share(sum(map(len, flagged)), sum(map(len, every_thread)))} of their posts named."
        f" {dict(Counter(group[0]['source'] for group in flagged))}"
    )

    days = []
    for source, generated in grouped(rivals, lambda row: row["source"]).items():
        for thread in sorted(threads[source], key=len, reverse=True)[:briefs]:
            centre = known.vectors(thread).mean(axis=0, dtype=np.float32)
            nearest = np.argsort(-(known.vectors(generated) @ centre))[:FEWEST]
            days.append(([generated[at] for at in nearest], thread))
    _report(f"{len(days)} campaigns on a thread's own subject", days, flagged_in)


def _campaigns(data: Path, sources: Sequence[str], briefs: int) -> list[list[Row]]:
    rows = [row for row in read_corpus(data / "unseen") if row["source"] in BRIEFED]
    campaigns = []
    for source, own in grouped(rows, lambda row: row["source"]).items():
        groups = [
            each for each in grouped(own, lambda row: row["group"]).values() if len(each) >= FEWEST
        ]
        campaigns += groups[:briefs] if source in sources else []
    return [[cropped(row, POST_CHARACTERS) for row in own[:MOST]] for own in campaigns]


def _report(
    title: str,
    days: list[tuple[list[Row], list[Row]]],
    flagged_in: Callable[[list[Row]], list[Flagged]],
) -> None:
    """Each day is a campaign, and the people around it."""
    generated = [row for campaign, _ in days for row in campaign]
    named = Counter(
        row["label"]
        for campaign, people in days
        for group in flagged_in([*campaign, *people])
        for row in group.named
    )
    print(
        f"{title}: {_share(named['machine'], len(generated))} of their posts found, and"
        f" {_share(sum(row['flagged'] for row in generated), len(generated))} flagged alone;"
        f" {_share(named['human'], sum(len(people) for _, people in days))} of people's named."
    )


def _share(some: int, total: int) -> str:
    return f"{some / max(1, total):.1%} ({some} of {total})"


if __name__ == "__main__":
    typer.run(main)
