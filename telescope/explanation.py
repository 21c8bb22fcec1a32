"""Shows why a text got its score."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from telescope.post import Post
from telescope.terminal import plain
from telescope.verdict import Verdict

if TYPE_CHECKING:
    from telescope.pipeline import Pipeline

# The lowest probability of each shade.
_SHADES = {0.5: "black on #ff7f6b", 0.1: "black on #ffb8a0", 0.01: "black on #ffe8d6", 0.0: ""}


@dataclass(frozen=True)
class Explanation:
    """`tokens` spell the clean text, each with the probability that the performer gave it."""

    verdict: Verdict
    parts: Mapping[str, float]
    tokens: list[tuple[str, float | None]]


def token_probabilities(pipeline: "Pipeline", post: Post) -> list[tuple[str, float | None]]:
    reading = pipeline.read(post)
    scorer = pipeline.spec.scorer_of(reading.unscored.language)
    if scorer is None:
        return []
    texts = [window.text for window in reading.windows]
    tokenizer = pipeline.residents.tokenizer(scorer.pairs[0].observer)
    tokens: list[tuple[str, float | None]] = []
    for text, statistics in zip(texts, pipeline.statistics(scorer, texts), strict=True):
        if statistics is None:
            continue
        if tokens:
            tokens.append((" ", None))
        surprises = statistics[0].performer_surprise[:-1]
        chances = [None, *(math.exp(-surprise) for surprise in surprises)]
        shown = 0
        for (_, end), chance in zip(tokenizer.encode(text).offsets, chances, strict=False):
            if end > shown:  # the bytes of one character may be several tokens
                tokens.append((text[shown:end], chance))
                shown = end
    return tokens


def render(explanation: Explanation) -> RenderableType:
    verdict = explanation.verdict
    heading = plain(f"{verdict.id}: {verdict.label}", "bold")
    if verdict.score is None:
        heading.append(f" ({verdict.reason})")
    else:
        heading.append(f"  score {verdict.score:.3f}, flagged below {verdict.threshold:.3f}")
    shaded = Text()
    for piece, chance in explanation.tokens:
        shade = next(style for lowest, style in _SHADES.items() if (chance or 0.0) >= lowest)
        shaded.append(plain(piece, shade))
    legend = Text("Chance of each token:", "dim")
    for lowest, style in _SHADES.items():
        if style:
            legend.append(" ").append(f" {lowest:.0%} or more ", style)

    total = sum(map(abs, explanation.parts.values())) or 1.0
    lines = [
        Text(f"  {name}: {value:+.2f} ({abs(value) / total:.0%} of the score)")
        for name, value in explanation.parts.items()
    ]
    if verdict.binoculars is not None:
        lines.append(Text(f"  Binoculars ratio: {verdict.binoculars:.3f}"))
    return Group(heading, *([shaded, legend] if explanation.tokens else []), *lines, Text())
