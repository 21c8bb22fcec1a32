"""The combiner of `default`: a test of style and a test of the ratio, in deviations of human text.

The constants were chosen on the choosing half, and on the calibration files of AuTexTification.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from calibrate.training.head import tail_scale
from calibrate.training.probes import Array
from telescope.scoring.binoculars import BINOCULARS
from telescope.scoring.combiners.linear import TAIL_SCALE
from telescope.scoring.parts import Numbers

PAIR = "statistics"
STYLE_SHARES = {"encoder": 1.0, "ngrams": 0.15, PAIR: 0.3}
RATIO_HANDICAP = 0.5  # so that the ratio takes the smaller share of the false positives
EARLY_SLACK = 1.0


def combiner_weights(
    humans: Sequence[tuple[str, Mapping[str, Numbers]]], first_head: Mapping[str, Array]
) -> dict[str, Array]:
    """`humans` are the language and the parts' numbers of texts that no part was fitted on."""
    arrays = {"tier/early/early": np.array([1.0, 0.0]), "slack/early": np.array([EARLY_SLACK])}
    arrays["unread"] = np.array([RATIO_HANDICAP, 1.0])
    scores = []
    for language in sorted({language for language, _ in humans}):
        own = [parts for each, parts in humans if each == language]
        numbers = {
            name: np.array([[*parts[name].values(), 1.0] for parts in own]) for name in STYLE_SHARES
        }
        weights = dict.fromkeys(STYLE_SHARES, np.array([1.0, 0.0]))
        weights[PAIR] = first_head[f"{PAIR}.{language}"].astype(np.float64)
        weights = {
            name: share * _standardised(weights[name], numbers[name])
            for name, share in STYLE_SHARES.items()
        }
        style = sum(numbers[name] @ each for name, each in weights.items())
        arrays |= {f"test/style/{n}.{language}": each / style.std() for n, each in weights.items()}

        is_ratio = np.array([name == BINOCULARS for name in (*own[0][PAIR], "bias")], np.float64)
        ratio = _standardised(is_ratio, numbers[PAIR])
        ratio[-1] += RATIO_HANDICAP
        arrays[f"test/ratio/{PAIR}.{language}"] = ratio
        scores += np.minimum(style / style.std(), numbers[PAIR] @ ratio).tolist()
    return arrays | {TAIL_SCALE: np.array([tail_scale(np.array(scores))])}


def cheap_scores(
    arrays: Mapping[str, Array], logits: Mapping[str, Array], languages: Sequence[str]
) -> Array:
    """The test of style without the pair, from each other part's logits."""
    total = np.zeros(len(languages))
    for name, own in logits.items():
        slopes, biases = np.array([arrays[f"test/style/{name}.{each}"] for each in languages]).T
        total += slopes * own + biases
    return total


def _standardised(weights: Array, numbers: Array) -> Array:
    """Scaled and shifted, so that they give these texts mean 0 and deviation 1."""
    values = numbers @ weights
    return np.append(weights[:-1], weights[-1] - values.mean()) / values.std()
