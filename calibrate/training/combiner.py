"""Fits the two tests of the `minimum` combiner, in standard deviations of human text.

`style` sums the encoder and the n-grams. `ratio` is the pair's Binoculars ratio alone, so the pair
can flag a text, and can never clear one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibrate.training.excerpts import Excerpt
from calibrate.training.probes import Array
from telescope.scoring.binoculars import BINOCULARS
from telescope.scoring.combiners.linear import TAIL_SCALE
from telescope.scoring.parts import Numbers
from telescope.scoring.parts.pair import ROOT_LENGTH, SCALED_RATIO

PAIR, ENCODER, NGRAMS = "statistics", "encoder", "ngrams"

_FPR = 0.01  # at which the tests are set side by side
_TAIL_SHARE = 0.1
_SHARES = {ENCODER: 1.0, NGRAMS: 0.6}  # in `style`
# `ratio` flags so many of its deviations below its mean: a tenth of the false positives.
# A gentler slope ranks base models better, and leaves fewer scores to `style`.
_RATIO_CUT, _RATIO_SLOPE = 3.3, 0.9

Test = dict[str, Array]  # by part: a weight for each of its numbers, then a bias


@dataclass(frozen=True)
class Combination:
    arrays: dict[str, Array]  # to store
    scores: Array  # of the texts that it was fitted on

    def style(self, language: str, found: Mapping[str, Numbers]) -> float:
        """That test's value, from the numbers of its parts."""
        return sum(
            float(self.arrays[f"test/style/{part}.{language}"] @ [*numbers.values(), 1.0])
            for part, numbers in found.items()
        )


def fit_combiner(
    excerpts: Sequence[Excerpt], found: Sequence[Mapping[str, Numbers]], languages: Sequence[str]
) -> Combination:
    """`found` has each part's numbers for the `excerpts`, on which no part was fitted."""
    numbers = {name: np.array([[*each[name].values(), 1.0] for each in found]) for name in found[0]}
    is_human = np.array([each.is_human for each in excerpts])
    member = {name: np.array([each.language == name for each in excerpts]) for name in languages}

    def standardised(test: Test, slope: float, mean: float) -> tuple[dict[str, Test], Array]:
        """By language, with that `mean` on its human texts. Also each text's value."""
        values = np.sum([numbers[part] @ weights for part, weights in test.items()], axis=0)
        centres = {name: _mean(values, is_human, own) for name, own in member.items()}
        centred = values - sum(centres[name] * own for name, own in member.items())
        scale = slope / max(centred[is_human].std(), 1e-9)
        tests = {name: {part: scale * each for part, each in test.items()} for name in languages}
        for name, own in tests.items():
            next(iter(own.values()))[-1] += mean - scale * centres[name]
        return tests, mean + scale * centred

    style, of_style = standardised(_style(numbers, is_human), slope=1.0, mean=0.0)
    threshold = float(np.quantile(of_style[is_human], _FPR))
    ratio_mean = threshold + _RATIO_SLOPE * _RATIO_CUT
    humans = [each[PAIR] for each, human in zip(found, is_human, strict=True) if human]
    ratio, of_ratio = standardised({PAIR: _ratio(humans)}, _RATIO_SLOPE, ratio_mean)
    arrays = {
        f"test/{name}/{part}.{language}": weights
        for name, by_language in (("style", style), ("ratio", ratio))
        for language, test in by_language.items()
        for part, weights in test.items()
    }
    scores = np.minimum(of_style, of_ratio)
    arrays["unread"] = np.array([ratio_mean, _RATIO_SLOPE])
    arrays[TAIL_SCALE] = np.array([_tail_scale(scores[is_human])])
    return Combination(arrays, scores)


def _style(numbers: Mapping[str, Array], is_human: NDArray[np.bool_]) -> Test:
    return {
        part: np.append(share / (numbers[part][is_human, :-1].std(axis=0) + 1e-9), 0.0)
        for part, share in _SHARES.items()
        if part in numbers
    }


def _ratio(humans: Sequence[Numbers]) -> Array:
    """Its distance from the mean, times the root of the length, since a long text's varies less."""
    slopes = {SCALED_RATIO: 1.0, ROOT_LENGTH: -np.mean([each[BINOCULARS] for each in humans])}
    return np.array([slopes.get(name, 0.0) for name in (*humans[0], "bias")])


def _mean(values: Array, is_human: NDArray[np.bool_], own: NDArray[np.bool_]) -> float:
    """Of a language's human texts. With none held out, of all."""
    return float(values[is_human & own if (is_human & own).any() else is_human].mean())


def _tail_scale(human_scores: Array) -> float:
    """The scale at which the lowest of them fall off, exponentially."""
    tail = np.sort(human_scores)[: max(2, round(_TAIL_SHARE * len(human_scores)))]
    return float((tail[-1] - tail[:-1]).mean())
