"""A sum of one share for each part: roughly the log-odds that a segment is human.

The weights of a part are the array `NAME.LANGUAGE`, or else `NAME`: one for each of its numbers,
then a bias. A part that has none adds its `logit` as it is.
"""

import numpy as np

from telescope.profiles.spec import ScorerSpec
from telescope.profiles.weights import Weights
from telescope.scoring.combiners import Combiner, Measured, Tier, check_languages
from telescope.scoring.parts import LOGIT

TAIL_SCALE = "tail_scale"


class LinearCombiner(Combiner):
    def __init__(self, scorer: ScorerSpec) -> None:
        super().__init__(scorer)
        self._weights = Weights(scorer.combiner.weights)
        self.tail_scale = self._weights[TAIL_SCALE].item()
        pairs = {name for name, part in scorer.named_parts.items() if part.pair}
        check_languages(scorer, [name for name in self._weights if name.partition(".")[0] in pairs])
        if cheap := [name for name, part in scorer.named_parts.items() if not part.pair]:
            self.tiers = [Tier(cheap, lambda segment: sum(self._share(n, segment) for n in cheap))]

    def score(self, segment: Measured) -> tuple[float, dict[str, float]]:
        shares = {name: self._share(name, segment) for name in self.parts if segment.parts[name]}
        return sum(shares.values()), shares

    def _share(self, name: str, segment: Measured) -> float:
        numbers = segment.parts[name]
        weights = self._weights.get(f"{name}.{segment.language}")
        if weights is None:
            if name not in self._weights and numbers.keys() <= {LOGIT}:
                return numbers.get(LOGIT, 0.0)
            weights = self._weights[name]
        return float(np.array([*numbers.values(), 1.0]) @ weights)


VERSIONS = {1: LinearCombiner}
