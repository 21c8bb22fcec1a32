"""The combiner of `default`: three tests, each in standard deviations of human text.

The constants were chosen on the choosing half, and on the calibration files of AuTexTification.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from calibrate.training.head import tail_scale
from calibrate.training.probes import Array
from telescope.scoring.binoculars import BINOCULARS
from telescope.scoring.combiners.linear import TAIL_SCALE
from telescope.scoring.parts import Numbers
from telescope.scoring.parts.pair import ROOT_LENGTH, SCALED_RATIO

PAIR = "statistics"
# The shares of the encoder's two logits, which are its probe and its tuned classifier.
ENCODER_SHARES = {"style": (0.8, 0.0), "assistant": (0.0, 1.0)}
OTHER_SHARES = {"style": {"ngrams": 0.35, PAIR: 0.3}, "assistant": {"ngrams": 0.22, PAIR: 0.2}}
# A test that is raised takes a smaller share of the false positives.
HANDICAPS = {"style": 0.0, "assistant": 0.1, "ratio": 0.15}
EARLY_SHARES = {"early": 0.8, "ngrams": 0.25}
EARLY_SLACK = 1.4

Test = dict[str, Array]  # by part: a weight for each of its numbers, then a bias


def combiner_weights(
    humans: Sequence[tuple[str, Mapping[str, Numbers]]], first_head: Mapping[str, Array]
) -> dict[str, Array]:
    """`humans` are the language and the parts' numbers of texts that no part was fitted on."""
    arrays = {
        "tier/early/early": np.array([EARLY_SHARES["early"], 0.0]),
        "slack/early": np.array([EARLY_SLACK]),
        "unread": np.array([HANDICAPS["ratio"], 1.0]),
    }
    scores = []
    for language in sorted({language for language, _ in humans}):
        own = [parts for each, parts in humans if each == language]
        numbers = {name: np.array([[*p[name].values(), 1.0] for p in own]) for name in own[0]}
        ngrams = _standardised(np.array([1.0, 0.0]), numbers["ngrams"])
        arrays[f"tier/early/ngrams.{language}"] = EARLY_SHARES["ngrams"] * ngrams
        of_tests = []
        for name, test in _tests(own, numbers, first_head[f"{PAIR}.{language}"]).items():
            deviation = _sum(test, numbers).std()
            test = {part: weights / deviation for part, weights in test.items()}
            next(iter(test.values()))[-1] += HANDICAPS[name]
            arrays |= {f"test/{name}/{part}.{language}": weights for part, weights in test.items()}
            of_tests.append(_sum(test, numbers))
        scores += np.min(of_tests, axis=0).tolist()
    return arrays | {TAIL_SCALE: np.array([tail_scale(np.array(scores))])}


def cheap_scores(
    arrays: Mapping[str, Array], numbers: Mapping[str, Array], languages: Sequence[str]
) -> Array:
    """The lower of the encoder's tests without the pair, from [texts, numbers] of each part."""
    totals = np.zeros((len(ENCODER_SHARES), len(languages)))
    for total, test in zip(totals, ENCODER_SHARES, strict=True):
        for part, own in numbers.items():
            weights = np.array([arrays[f"test/{test}/{part}.{each}"] for each in languages])
            total += (weights[:, :-1] * own).sum(axis=1) + weights[:, -1]
    return totals.min(axis=0)


def _tests(
    humans: Sequence[Mapping[str, Numbers]], numbers: Mapping[str, Array], first_statistics: Array
) -> dict[str, Test]:
    """Of one language. Each has mean 0 on its human texts."""
    # The first head knows nothing of the pair's two numbers for length.
    fitted = {"ngrams": np.array([1.0, 0.0]), PAIR: np.insert(first_statistics, -1, [0, 0])}
    others = {part: _standardised(weights, numbers[part]) for part, weights in fitted.items()}
    logits = np.array([_standardised(each, numbers["encoder"]) for each in np.eye(3)[:2]])
    tests = {
        name: {"encoder": shares @ logits}
        | {part: share * others[part] for part, share in OTHER_SHARES[name].items()}
        for name, shares in ENCODER_SHARES.items()
    }

    mean_ratio = np.mean([parts[PAIR][BINOCULARS] for parts in humans])
    slopes = {SCALED_RATIO: 1.0, ROOT_LENGTH: -mean_ratio}
    ratio = np.array([slopes.get(name, 0.0) for name in (*humans[0][PAIR], "bias")])
    return tests | {"ratio": {PAIR: _standardised(ratio, numbers[PAIR])}}


def _sum(test: Test, numbers: Mapping[str, Array]) -> Array:
    return sum(numbers[part] @ weights for part, weights in test.items())


def _standardised(weights: Array, numbers: Array) -> Array:
    """Scaled and shifted, so that they give these texts mean 0 and deviation 1."""
    values = numbers @ weights
    return np.append(weights[:-1], weights[-1] - values.mean()) / values.std()
