"""Account thresholds, from the evidence of people's posts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from calibrate.data.examples import Example, seeded_share
from calibrate.data.scores import Numbers
from telescope.accounts.history import MOST_POSTS
from telescope.accounts.score import EVIDENCE_LIMIT, FEWEST_POSTS, peak_score
from telescope.errors import UserError
from telescope.profiles.thresholds import AccountThresholds, conformal_threshold

ACCOUNT_FPR = 0.01
FEWEST_AUTHORS = 30
POSTS_OF_AN_AUTHOR = 20

# The simulation aims under the promise, to leave room for its own error.
_SIMULATED_FPR = 0.008
_SIMULATED_PEOPLE = 10_000
# People's means follow Student's t, whose tails are heavy: some people write very formally.
_DEGREES_OF_FREEDOM = 8
# The standard deviation of the logarithm of a person's own deviation.
_DEVIATIONS_DIFFER = 0.2
_SMALLEST_DEVIATION = 0.1
_STANDARD_ERRORS = 1.645  # an upper bound with 95% confidence


class TooFewAuthorsError(UserError):
    pass


def author_sample(examples: Iterable[Example], most: int, seed: int) -> list[Example]:
    """Some posts of `most` people; 0 is all."""
    accounts = defaultdict(list)
    for example in sorted(examples, key=lambda each: seeded_share(seed, "sample", each.text)):
        if example.author:
            accounts[example.author].append(example)
    authors = [author for author, own in accounts.items() if len(own) >= FEWEST_POSTS]
    authors = sorted(authors, key=lambda name: seeded_share(seed, "author", name))[: most or None]
    _require_authors(len(authors))
    return [example for author in authors for example in accounts[author][:POSTS_OF_AN_AUTHOR]]


def _require_authors(count: int) -> None:
    if count < FEWEST_AUTHORS:
        raise TooFewAuthorsError(
            f"Account thresholds need {FEWEST_AUTHORS} authors with {FEWEST_POSTS} scored posts"
            f" each, and there are {count:,}."
        )


def by_author(posts: Iterable[tuple[str | None, float | None]]) -> list[list[float]]:
    """The evidence of each author who has enough posts to be judged, in the order given."""
    accounts = defaultdict(list)
    for author, evidence in posts:
        if author and evidence is not None:
            accounts[author].append(evidence)
    return [own[:MOST_POSTS] for _, own in sorted(accounts.items()) if len(own) >= FEWEST_POSTS]


def fit_accounts(
    posts: Iterable[tuple[str | None, float | None]], seed: int = 0
) -> AccountThresholds:
    """From (author, evidence) of distinct posts by people. Raises TooFewAuthorsError.

    The threshold holds at each account's most suspect moment: for the real accounts, and for
    simulated ones like them that write as many posts as a history keeps.
    """
    accounts = by_author(posts)
    _require_authors(len(accounts))
    limited = [np.clip(own, -EVIDENCE_LIMIT, EVIDENCE_LIMIT) for own in accounts]
    residuals = np.concatenate(
        [(own - own.mean()) * math.sqrt(len(own) / (len(own) - 1)) for own in limited]
    )
    people = _spread(limited, residuals)
    simulated = _simulated(people, residuals, np.random.default_rng(seed))
    thresholds = [
        exceeded_by(_SIMULATED_FPR, (peak_score(own.tolist(), people) for own in simulated)),
        exceeded_by(ACCOUNT_FPR, (peak_score(own, people) for own in accounts)),
    ]
    highest = max(each or 0.0 for each in thresholds)
    return people.model_copy(update={"threshold": math.ceil(highest * 100) / 100})


def _spread(accounts: Sequence[Numbers], residuals: Numbers) -> AccountThresholds:
    """Each estimate errs on the side of the person, the more so the fewer authors there are."""
    means = np.array([own.mean() for own in accounts])
    within = max(_SMALLEST_DEVIATION, float(residuals.std()))
    margin = _STANDARD_ERRORS / math.sqrt(len(means))
    variance = means.var(ddof=1)
    observed = variance + margin * max(math.sqrt(2) * variance, ((means - means.mean()) ** 2).std())
    by_chance = np.mean([within**2 / len(own) for own in accounts])
    return AccountThresholds(
        # Human posts have mean 0, so a sample that is lower is no reason to suspect the rest.
        mean=round(max(0.0, means.mean() + margin * math.sqrt(variance)), 3),
        between=round(math.sqrt(max(_SMALLEST_DEVIATION**2, observed - by_chance)), 3),
        within=round(within, 3),
        threshold=0,
        authors=len(accounts),
    )


def _simulated(
    people: AccountThresholds, residuals: Numbers, chance: np.random.Generator
) -> Numbers:
    """A row of evidence for each person. Posts vary as the real ones do, tails and skew too."""
    column = (_SIMULATED_PEOPLE, 1)
    unit = math.sqrt(1 - 2 / _DEGREES_OF_FREEDOM)
    means = people.mean + people.between * unit * chance.standard_t(_DEGREES_OF_FREEDOM, column)
    deviations = chance.lognormal(-(_DEVIATIONS_DIFFER**2), _DEVIATIONS_DIFFER, column)
    evidence: Numbers = chance.choice(residuals, (_SIMULATED_PEOPLE, MOST_POSTS))
    return means + deviations * evidence


def exceeded_by(share: float, scores: Iterable[float]) -> float | None:
    """The score that at most this share of them pass. None: they are too few to tell."""
    threshold = conformal_threshold(sorted(-score for score in scores), share)
    return None if threshold is None else -threshold
