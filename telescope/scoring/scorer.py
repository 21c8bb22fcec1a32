"""The parts and the combiner that score some languages of a profile."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING

from telescope.profiles.spec import ScorerSpec
from telescope.scoring import combiners, parts
from telescope.scoring.combiners import Combiner, Measured, Tier
from telescope.scoring.combiners.mean import mean_ratio
from telescope.scoring.kinds import implementation
from telescope.scoring.measurement import Measurement, SegmentScore
from telescope.scoring.parts import Numbers, Part
from telescope.scoring.preparing import PreparedPost
from telescope.scoring.runner import BatchRunner
from telescope.scoring.stretches import lowest_stretch, scores_in_context

if TYPE_CHECKING:
    from telescope.models.loaded import LoadedModels

CascadeCut = Callable[[str | None, int], float | None]  # of a language and a number of tokens
NumbersByText = dict[str, dict[str, Numbers | None]]  # then by the name of a part

LENGTH_PENALTY = "length_penalty"


class Scorer:
    def __init__(self, spec: ScorerSpec, models: "LoadedModels") -> None:
        self.spec = spec
        self.parts: dict[str, Part] = {
            name: implementation(parts.__name__, part.kind, part.version)(part, models)
            for name, part in spec.named_parts.items()
        }
        kind = implementation(combiners.__name__, spec.combiner.kind, spec.combiner.version)
        self.combiner: Combiner = kind(spec)

    def numbers(
        self,
        names: Iterable[str],
        texts: Sequence[str],
        runner: BatchRunner,
        known: NumbersByText | None = None,
    ) -> NumbersByText:
        """Adds to `known` what those parts make of each clean text. It needs no combiner."""
        known = defaultdict(dict) if known is None else known
        for name in names:
            new = [text for text in dict.fromkeys(texts) if name not in known[text]]
            for text, found in zip(new, self.parts[name].measure(new, runner), strict=True):
                known[text][name] = found
        return known

    def measure(
        self, posts: Sequence[PreparedPost], runner: BatchRunner, cut: CascadeCut | None
    ) -> list[Measurement]:
        """With a `cut`, each tier of the cascade reads only what the one before did not clear."""
        known: NumbersByText = defaultdict(dict)
        waiting = dict(enumerate(posts))
        done: dict[int, Measurement] = {}

        def read(names: Sequence[str]) -> dict[int, list[Measured] | None]:
            texts = [segment.text for post in waiting.values() for segment in post.segments]
            self.numbers(names, texts, runner, known)
            return {at: _measured(post, names, known) for at, post in waiting.items()}

        if cut:
            for tier in self.combiner.tiers:
                for at, segments in read(tier.parts).items():
                    if segments and (cleared := self._cleared(posts[at], segments, tier, cut)):
                        done[at] = cleared
                        del waiting[at]
        for at, segments in read(self.combiner.parts).items():
            scored = self._scored(posts[at], segments) if segments else None
            done[at] = scored or replace(posts[at].unscored, reason="unscorable")
        return [done[at] for at in range(len(posts))]

    def _cleared(
        self, post: PreparedPost, segments: list[Measured], tier: Tier, cut: CascadeCut
    ) -> Measurement | None:
        least = cut(post.unscored.language, post.unscored.tokens)
        own = [tier.score(segment) for segment in segments]
        if least is None or not all(map(math.isfinite, own)):
            return None
        score = lowest_stretch(own, self.combiner.tail_scale).score
        if score < least + tier.slack:
            return None
        return replace(post.unscored, score=score, cleared=True)

    def _scored(self, post: PreparedPost, segments: list[Measured]) -> Measurement | None:
        own, shares = zip(*map(self.combiner.score, segments), strict=True)
        if not all(map(math.isfinite, own)):
            return None
        tail_scale, tiers = self.combiner.tail_scale, self.combiner.tiers
        score, penalty, deciding = lowest_stretch(own, tail_scale)
        mean_shares = {name: fmean(shares[at][name] for at in deciding) for name in shares[0]}
        spans = [segment.span for segment in post.segments]
        # Where the pair decided by itself, the cheap parts were no estimate of the score.
        cheap_had_a_say = tiers and any(mean_shares.get(name) for name in tiers[-1].parts)
        cheap = [tiers[-1].score(segment) for segment in segments] if cheap_had_a_say else None
        return replace(
            post.unscored,
            score=score,
            binoculars=fmean(mean_ratio(segments[at]) for at in deciding),
            parts=mean_shares | ({LENGTH_PENALTY: penalty} if penalty else {}),
            segments=tuple(map(SegmentScore, spans, scores_in_context(own, tail_scale))),
            stretch=deciding,
            cheap_score=lowest_stretch(cheap, tail_scale).score if cheap else None,
        )


def _measured(
    post: PreparedPost, names: Sequence[str], known: NumbersByText
) -> list[Measured] | None:
    """None if a segment did not fit in memory."""
    segments = []
    for segment in post.segments:
        found = {name: each for name in names if (each := known[segment.text][name]) is not None}
        if len(found) < len(names):
            return None
        segments.append(Measured(post.unscored.language or "", found))
    return segments
