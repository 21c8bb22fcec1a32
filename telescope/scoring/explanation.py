"""Shows why a text got its score: how that score moves when each sentence is taken out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from telescope.post import Post
from telescope.scoring.binoculars import TokenStatistics
from telescope.scoring.combiners import Measured, Tier
from telescope.scoring.measurement import Measurement
from telescope.scoring.preparing import PreparedPost
from telescope.scoring.runner import BatchRunner
from telescope.scoring.scorer import LENGTH_PENALTY, Scorer
from telescope.scoring.sentences import Word, joined_down_to, sentences_of
from telescope.scoring.stretches import Stretch, lowest_stretch
from telescope.verdict import Verdict

if TYPE_CHECKING:
    from telescope.scoring.pipeline import Pipeline

MOST_SENTENCES = 24  # each costs about one segment's scoring


class Sentence(NamedTuple):
    """`effect` is how far the score rises without it: above zero, it counts toward a flag.

    It is None where nothing would be left to score.
    """

    text: str  # as the models read it
    span: tuple[int, int]  # in the original text
    effect: float | None


@dataclass(frozen=True)
class Explanation:
    """`parts` and `sentences` are those of the stretch that gave the score.

    `tokens` spell the clean text, each with the probability that the performer gave it.
    """

    verdict: Verdict
    parts: Mapping[str, float]
    tokens: list[tuple[str, float | None]]
    sentences: list[Sentence] = field(default_factory=list)


@dataclass(frozen=True)
class _SegmentScoring:
    """What gave a post its score: a tier of the cascade, or the whole combiner."""

    scorer: Scorer
    tier: Tier
    language: str
    runner: BatchRunner

    def scores(self, texts: Sequence[str]) -> list[float]:
        """NaN for a text that cannot be scored."""
        known = self.scorer.numbers(self.tier.parts, texts, self.runner)
        scores = []
        for text in texts:
            found = {name: each for name, each in known[text].items() if each is not None}
            is_whole = len(found) == len(self.tier.parts)
            scores.append(self.tier.score(Measured(self.language, found)) if is_whole else math.nan)
        return scores


def reasons(
    pipeline: "Pipeline", post: Post, prepared: PreparedPost, measurement: Measurement
) -> tuple[Mapping[str, float], list[Sentence]]:
    """The parts and the sentences of an explanation."""
    scorer = pipeline.scorer_of(measurement.language)
    if scorer is None or measurement.score is None:
        return {}, []
    combiner, texts = scorer.combiner, [segment.text for segment in prepared.segments]
    whole = Tier(combiner.parts, lambda segment: combiner.score(segment)[0])
    candidates = [
        _SegmentScoring(scorer, tier, measurement.language or "", pipeline.runner)
        for tier in (combiner.tiers if measurement.cleared else [whole])
    ]
    if measurement.cleared:
        scoring, stretch = _clearing(candidates, texts, measurement.score)
        parts = {"+".join(scoring.tier.parts): stretch.score - stretch.penalty}
        parts |= {LENGTH_PENALTY: stretch.penalty} if stretch.penalty else {}
        deciding = stretch.segments
    else:
        [scoring], parts, deciding = candidates, dict(measurement.parts), measurement.stretch

    segments = [prepared.segments[at] for at in deciding]
    sentences = joined_down_to(MOST_SENTENCES, sentences_of(segments, post.text))
    effects = _effects(scoring, [segment.text for segment in segments], sentences)
    return parts, [
        Sentence(" ".join(word.text for word in own), (own[0].span[0], own[-1].span[1]), effect)
        for own, effect in zip(sentences, effects, strict=True)
    ]


def _clearing(
    candidates: Sequence[_SegmentScoring], texts: Sequence[str], score: float
) -> tuple[_SegmentScoring, Stretch]:
    """The tier that cleared a post is the one that gives its score."""
    found = [
        (each, lowest_stretch(each.scores(texts), each.scorer.combiner.tail_scale))
        for each in candidates
    ]
    return min(found, key=lambda pair: abs(pair[1].score - score))


def _effects(
    scoring: _SegmentScoring, texts: list[str], sentences: Sequence[Sequence[Word]]
) -> list[float | None]:
    """Only the segments that a sentence lies in are scored again, and all in the same batches."""
    remainders = [_without(sentence, texts) for sentence in sentences]
    distinct = list(dict.fromkeys(text for own in (texts, *remainders) for text in own))
    score_of = dict(zip(distinct, scoring.scores(distinct), strict=True))
    before = fmean(score_of[text] for text in texts)
    after = [fmean(score_of[text] for text in own) if own else math.nan for own in remainders]
    return [score - before if math.isfinite(score - before) else None for score in after]


def _without(sentence: Sequence[Word], texts: Sequence[str]) -> list[str]:
    """The texts of the segments, less any that nothing is left of."""
    left = []
    for at, text in enumerate(texts):
        if own := [word for word in sentence if word.segment == at]:
            text = (text[: own[0].start] + text[own[-1].end :].lstrip()).strip()
        if text:
            left.append(text)
    return left


def token_probabilities(pipeline: "Pipeline", post: Post) -> list[tuple[str, float | None]]:
    prepared = pipeline.prepare(post)
    scorer = pipeline.spec.scorer_of(prepared.unscored.language)
    if scorer is None:
        return []
    texts = [segment.text for segment in prepared.segments]
    pair = pipeline.models.pair(scorer.pairs[0])
    tokens: list[tuple[str, float | None]] = []
    for text, rows in zip(texts, pipeline.runner.run(pair, texts), strict=True):
        if rows is None:
            continue
        if tokens:
            tokens.append((" ", None))
        surprises = TokenStatistics(*rows).performer_surprise[:-1]
        chances = [None, *(math.exp(-surprise) for surprise in surprises)]
        shown = 0
        for (_, end), chance in zip(pair.tokenizer.encode(text).offsets, chances, strict=False):
            if end > shown:  # the bytes of one character may be several tokens
                tokens.append((text[shown:end], chance))
                shown = end
    return tokens
