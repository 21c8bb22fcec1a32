"""Shows why a text got its score."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from telescope.post import Post
from telescope.scoring.binoculars import TokenStatistics
from telescope.verdict import Verdict

if TYPE_CHECKING:
    from telescope.scoring.pipeline import Pipeline


@dataclass(frozen=True)
class Explanation:
    """`tokens` spell the clean text, each with the probability that the performer gave it."""

    verdict: Verdict
    parts: Mapping[str, float]
    tokens: list[tuple[str, float | None]]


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
