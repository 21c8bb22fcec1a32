"""Fits and measures the judging of accounts: python -m recipes.accounts --help"""

import gzip
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from scipy.stats import binomtest

from calibrate.data.cropping import cut_at_word
from calibrate.data.examples import seeded_share
from calibrate.fitting.accounts import fit_accounts
from recipes.open_data import Cascade, Judge, judge_with
from recipes.sources import VALIDATION
from telescope.accounts.in_memory import account_thresholds
from telescope.accounts.score import peak_score
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import AccountThresholds
from telescope.text.sameness import text_key
from tests.support.made_up_accounts import people, with_generated

TARGET_POSTS = 10
POST_COUNTS = (3, 5, 10, 20, 30)
FITTED_CROP = 200  # characters

app = typer.Typer(add_completion=False)

Crop = Annotated[int, typer.Option(help="Cut each post to so many characters; 0 leaves it whole.")]
Posts = Annotated[int, typer.Option(help="The most posts of an account to score.")]
MostPeople = Annotated[int, typer.Option(help="The most human accounts a source; 0 is all.")]


class Half(StrEnum):
    VALIDATION = "validation"
    TEST = "test"


@dataclass
class Account:
    source: str
    author: str
    is_machine: bool
    texts: list[str] = field(default_factory=list)
    evidence: list[float | None] = field(default_factory=list)  # None: unscored, or a repeat
    flagged: list[bool] = field(default_factory=list)

    @property
    def half(self) -> Half:
        share = seeded_share(0, "half", f"{self.source}:{self.author}")
        return Half.VALIDATION if share < 0.5 else Half.TEST

    def is_flagged_within(self, posts: int, thresholds: AccountThresholds) -> bool:
        counted = [each for each in self.evidence[:posts] if each is not None]
        return peak_score(counted, thresholds) > thresholds.threshold


def read_accounts(file: Path) -> list[Account]:
    """In an order that their names decide, so that a smaller sample is part of a larger one."""
    accounts: dict[tuple[str, str], Account] = {}
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            key = row["source"], row["author"]
            accounts.setdefault(key, Account(*key, row["label"] == "machine"))
            accounts[key].texts.append(row["text"])
    return sorted(accounts.values(), key=lambda each: seeded_share(0, "order", each.author))


def by_source(accounts: Sequence[Account]) -> dict[str, list[Account]]:
    sources = defaultdict(list)
    for account in accounts:
        sources[account.source].append(account)
    return dict(sorted(sources.items()))


def first_of_each_source(accounts: Sequence[Account], most: int) -> list[Account]:
    return [account for own in by_source(accounts).values() for account in own[: most or None]]


def score(accounts: Sequence[Account], judge: Judge, posts: int, crop: int) -> None:
    own_posts = [
        (account, cut_at_word(text, crop) if crop else text)
        for account in accounts
        for text in account.texts[:posts]
    ]
    found = judge(
        [{"text": text, "language": None, "source": account.source} for account, text in own_posts]
    )
    seen = set()
    for (account, text), judgement in zip(own_posts, found, strict=True):
        key = account.source, account.author, text_key(text)
        account.evidence.append(None if key in seen else judgement.evidence)
        account.flagged.append(judgement.label == "machine")
        seen.add(key)


def fit(data: Path, profile: Profile, judge: Judge) -> AccountThresholds:
    """On the open people whom the profile was not trained on."""
    human = [each for each in read_accounts(data / "accounts/open.jsonl.gz") if not each.is_machine]
    unknown = [each for each in human if not any(map(profile.trained_on, each.texts))]
    print(f"Left out {len(human) - len(unknown)} of {len(human)} people: it was trained on them.")
    score(unknown, judge, TARGET_POSTS, FITTED_CROP)
    fitted = fit_accounts(
        (f"{each.source}:{each.author}", evidence) for each in unknown for evidence in each.evidence
    )
    print(fitted)
    print_sources(unknown, fitted)
    return fitted


@app.command()
def measure(
    data: Path,
    half: Annotated[Half, typer.Option(help="Of the generated authors.")],
    profile: str = "default",
    posts: Posts = TARGET_POSTS,
    most_accounts: Annotated[
        int, typer.Option(help="The most generated accounts a source; 0 is all.")
    ] = 0,
    most_people: MostPeople = 0,
    shortest: Annotated[int, typer.Option(help="Leave out accounts with fewer posts.")] = 10,
    crop: Crop = 0,
    cascade: Cascade = False,
) -> None:
    """Measure on the unseen accounts. One counts as flagged if it was at any moment."""
    loaded = Profile.load(profile)
    thresholds = account_thresholds(loaded)
    accounts = read_accounts(data / "accounts/unseen.jsonl.gz")
    accounts = [each for each in accounts if len(each.texts) >= shortest]
    generated = [each for each in accounts if each.is_machine and each.half is half]
    generated = first_of_each_source(generated, most_accounts)
    human = [each for each in accounts if not each.is_machine]
    human = [each for each in human if half is Half.TEST or each.source in VALIDATION]
    human = first_of_each_source(human, most_people)
    score(generated + human, judge_with(loaded, cascade), posts, crop)

    print(thresholds)
    print_sources(generated + human, thresholds)
    for count in POST_COUNTS:
        sources = [flags(own, count, thresholds) for own in by_source(generated).values()]
        if all(sources):
            print(f"Generated at {count} posts, each source alike: {mean_of_shares(sources)}")
        if flagged := flags(human, count, thresholds):
            print(f"People at {count} posts: {share(flagged)}")
    ever = [each.is_flagged_within(posts, thresholds) for each in human]
    print(f"People at any of their scored posts: {share(ever)}")
    pool = [value for each in generated for value in each.evidence if value is not None]
    for count in (20, 50, 200):
        mixed = simulated_people(thresholds, 1000, count)
        mixed[:, 4::5] = np.random.default_rng(0).choice(pool, mixed[:, 4::5].shape)
        found = share(ever_flagged(mixed, thresholds))
        print(f"Simulated people, one post in five from these generated ones, {count}: {found}")


@app.command()
def simulate(profile: str = "default", count: int = 20_000) -> None:
    """Check the promise on simulated people who vary as the profile says. It scores nothing."""
    thresholds = account_thresholds(Profile.load(profile))
    print(thresholds)
    for posts in (5, 20, 200):
        flagged = ever_flagged(simulated_people(thresholds, count, posts), thresholds)
        print(f"People who write {posts} posts: {share(flagged)}")
    for posts in (20, 50, 100, 200):
        mixed = with_generated(simulated_people(thresholds, count // 20, posts), one_in=5)
        found = share(ever_flagged(mixed, thresholds))
        print(f"One post in five generated, with evidence about 3.5, in {posts} posts: {found}")


def simulated_people(thresholds: AccountThresholds, count: int, posts: int) -> np.ndarray:
    """Not the simulation that the threshold was fitted on: their posts vary in another way."""
    return people(count, posts, **thresholds.model_dump(include={"mean", "between", "within"}))


def ever_flagged(evidence: np.ndarray, thresholds: AccountThresholds) -> list[bool]:
    return [peak_score(own.tolist(), thresholds) > thresholds.threshold for own in evidence]


def flags(accounts: Sequence[Account], posts: int, thresholds: AccountThresholds) -> list[bool]:
    long_enough = [each for each in accounts if len(each.evidence) >= posts]
    return [each.is_flagged_within(posts, thresholds) for each in long_enough]


def print_sources(accounts: Sequence[Account], thresholds: AccountThresholds) -> None:
    for source, own in by_source(accounts).items():
        evidence = [[value for value in each.evidence if value is not None] for each in own]
        means = [np.mean(values) for values in evidence if values] or [np.nan]
        scored = sum(map(len, evidence)) / sum(len(each.evidence) for each in own)
        print(
            f"{source} ({'generated' if own[0].is_machine else 'human'}): {scored:.0%} of posts"
            f" gave evidence; accounts' means {np.mean(means):.2f}, deviation {np.std(means):.2f}"
        )
        for count in POST_COUNTS:
            if flagged := flags(own, count, thresholds):
                print(f"  {count:2} posts: {share(flagged)}")


def share(flagged: Sequence[bool]) -> str:
    """With the exact 95% interval."""
    low, high = binomtest(sum(flagged), len(flagged)).proportion_ci()
    return f"{sum(flagged):,} of {len(flagged):,}, {np.mean(flagged):.2%} ({low:.2%} to {high:.2%})"


def mean_of_shares(sources: Sequence[Sequence[bool]]) -> str:
    """With the 95% interval from resampling each source's accounts."""
    chance = np.random.default_rng(0)
    resampled = [chance.choice(own, (2000, len(own))).mean(axis=1) for own in sources]
    low, high = np.quantile(np.mean(resampled, axis=0), [0.025, 0.975])
    return f"{np.mean([np.mean(own) for own in sources]):.1%} ({low:.1%} to {high:.1%})"


if __name__ == "__main__":
    app()
