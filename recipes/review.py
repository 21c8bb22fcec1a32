"""Measures the review queue on simulated months: python -m recipes.review --help"""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from recipes.accounts import TARGET_POSTS, Account, by_source, read_accounts, score
from recipes.open_data import Cascade, judge_with
from recipes.sources import TEST, VALIDATION
from telescope.accounts.in_memory import account_thresholds
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import AccountThresholds
from telescope.review import Review
from telescope.verdict import Verdict
from tests.support.made_up_accounts import START

DAYS = 30
GENERATED_SHARE = 0.02


class Outcome(NamedTuple):
    reviews: int
    right: float  # the share of them that are of a generated account
    reached: float  # the share of the generated accounts

    @classmethod
    def of(cls, authors: Sequence[str | None], generated: set[str]) -> "Outcome":
        right = [author for author in authors if author in generated]
        return cls(
            len(authors), len(right) / max(1, len(authors)), len(set(right)) / len(generated)
        )


def drawn(accounts: Sequence[Account], count: int, chance: np.random.Generator) -> list[Account]:
    """With replacement, and from each source in turn."""
    sources = list(by_source(accounts).values())
    pools = (sources[n % len(sources)] for n in range(count))
    return [pool[chance.integers(len(pool))] for pool in pools]


def posts_of(author: str, account: Account, chance: np.random.Generator) -> Iterator[Verdict]:
    """At random times of the month."""
    for number, evidence in enumerate(account.evidence):
        yield Verdict(
            id=f"{author}/{number}",
            label="machine" if account.flagged[number] else "human",
            profile="simulated",
            author=author,
            time=START + timedelta(days=DAYS * chance.random()),
            evidence=evidence,
        )


def month(
    accounts: Sequence[Account], per_day: int, people: AccountThresholds, seed: int
) -> dict[str, Outcome]:
    """The month's budget is twice the number of its generated accounts. Audits count in it."""
    chance, count = np.random.default_rng(seed), per_day * DAYS // 2
    bots = drawn([each for each in accounts if each.is_machine], count, chance)
    others = round(count / GENERATED_SHARE) - count
    humans = drawn([each for each in accounts if not each.is_machine], others, chance)
    verdicts = [
        verdict
        for number, account in enumerate(bots + humans)
        for verdict in posts_of(str(number), account, chance)
    ]
    (review := Review(per_day)).add(verdicts)
    generated = set(map(str, range(count)))
    queue = [case.author for case in review.cases(people) if case.kind != "audit"]
    flags = [verdict.author for verdict in verdicts if verdict.label == "machine"]
    return {"The queue": Outcome.of(queue, generated), "Every flag": Outcome.of(flags, generated)}


def main(
    data: Path,
    test: Annotated[
        bool, typer.Option(help="Use the test sources, and not the validation ones.")
    ] = False,
    profile: str = "default",
    posts: Annotated[int, typer.Option(help="Of each account.")] = TARGET_POSTS,
    crop: Annotated[int, typer.Option(help="Cut posts to so many characters; 0 does not.")] = 200,
    most_accounts: Annotated[int, typer.Option(help="Generated ones a source; 0 is all.")] = 0,
    cascade: Cascade = False,
    per_day: int = 4,
    draws: int = 5,
) -> None:
    """Each figure is the mean of the draws, with the lowest and the highest."""
    loaded, accounts = Profile.load(profile), []
    for source, own in by_source(read_accounts(data / "accounts/unseen.jsonl.gz")).items():
        long_enough = [each for each in own if len(each.texts) >= posts]
        if source in (TEST if test else VALIDATION):
            accounts += long_enough[: most_accounts or None] if own[0].is_machine else long_enough
    print(", ".join(f"{name} {len(own)}" for name, own in by_source(accounts).items()))
    score(accounts, judge_with(loaded, cascade), posts, crop)
    months = [month(accounts, per_day, account_thresholds(loaded), seed) for seed in range(draws)]
    for name in months[0]:
        reviews, *shares = np.array([each[name] for each in months]).T
        right, reached = (f"{s.mean():.0%} ({s.min():.0%} to {s.max():.0%})" for s in shares)
        print(
            f"{name}: {reviews.mean():,.0f} reviews, {right} right, {reached} of accounts reached"
        )


if __name__ == "__main__":
    typer.run(main)
