"""The lowest of several tests, so that each can flag by itself what the others cannot see.

A test is a sum of shares, as in `linear`. Its weights for a part are the array
`test/TEST/PART.LANGUAGE`, or else `test/TEST/PART`, and it ignores a part that it has none for.
`tier/NAME/...` likewise estimates the score for the cascade, and `slack/NAME` is that tier's slack.
The last tier is the tests themselves, less the pair, and its slack is `slack/tests` or 0.
`unread` is the mean and the deviation, on human text, of the tests that need only the pair.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import partial
from statistics import NormalDist

import numpy as np

from telescope.models.batch_model import Floats
from telescope.profiles.spec import ScorerSpec
from telescope.profiles.weights import Weights
from telescope.scoring.combiners import Combiner, Measured, Tier, check_languages
from telescope.scoring.combiners.linear import TAIL_SCALE

Sum = dict[str, Floats]  # by a part's name, alone or with a language


def _parts_of(weights: Sum) -> list[str]:
    return list(dict.fromkeys(name.partition(".")[0] for name in weights))


def _shares(weights: Sum, parts: Collection[str], segment: Measured) -> dict[str, float]:
    found = {name: weights.get(f"{name}.{segment.language}", weights.get(name)) for name in parts}
    return {
        name: 0.0 if own is None else float(np.array([*segment.parts[name].values(), 1.0]) @ own)
        for name, own in found.items()
    }


def _estimate(
    sums: list[Sum], parts: Collection[str], unread: Floats | None, segment: Measured
) -> float:
    """The expected lowest of these sums and of the tests that were not run.

    So a cleared post's score is on the scale of the others, and can serve as evidence.
    """
    lowest = min(sum(_shares(each, parts, segment).values()) for each in sums)
    if unread is None:
        return lowest
    others = NormalDist(*map(float, unread))
    excess = (lowest - others.mean) * others.cdf(lowest) + others.variance * others.pdf(lowest)
    return lowest - excess


class MinimumCombiner(Combiner):
    def __init__(self, scorer: ScorerSpec) -> None:
        stored = Weights(scorer.combiner.weights)
        sums: dict[str, dict[str, Sum]] = {"test": defaultdict(dict), "tier": defaultdict(dict)}
        for path, array in sorted(stored.items()):
            role, *names = path.split("/")
            if role in sums:
                sums[role][names[0]][names[1]] = array
        for weights in (*sums["test"].values(), *sums["tier"].values()):
            check_languages(scorer, weights)
        self._tests = list(sums["test"].values())
        tested = {name for test in self._tests for name in _parts_of(test)}
        self.parts = [name for name in scorer.named_parts if name in tested]
        self.tail_scale = stored[TAIL_SCALE].item()

        tiers, unread = [], stored.get("unread")
        for name, weights in sums["tier"].items():
            own, slack = _parts_of(weights), stored[f"slack/{name}"].item()
            tiers.append(Tier(own, partial(_estimate, [weights], own, unread), slack))
        cheap = [name for name in self.parts if not scorer.named_parts[name].pair]
        if tests := [test for test in self._tests if set(_parts_of(test)) & set(cheap)]:
            slack = stored["slack/tests"].item() if "slack/tests" in stored else 0.0
            tiers.append(Tier(cheap, partial(_estimate, tests, cheap, unread), slack))
        self.tiers = tiers

    def score(self, segment: Measured) -> tuple[float, dict[str, float]]:
        of_tests = [_shares(test, self.parts, segment) for test in self._tests]
        totals = [sum(shares.values()) for shares in of_tests]
        lowest = int(np.argmin(totals))  # unlike `min`, it never passes over a NaN
        return totals[lowest], of_tests[lowest]


VERSIONS = {1: MinimumCombiner}
