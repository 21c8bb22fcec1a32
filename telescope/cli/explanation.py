"""An explanation on the terminal."""

import json

from rich.console import Console, Group, RenderableType
from rich.text import Text

from telescope.cli.terminal import plain
from telescope.scoring.explanation import Explanation

# The lowest probability of each shade.
_SHADES = {0.5: "black on #ff7f6b", 0.1: "black on #ffb8a0", 0.01: "black on #ffe8d6", 0.0: ""}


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


def print_explanations(explanations: list[Explanation], console: Console, as_json: bool) -> None:
    for explanation in explanations:
        if as_json:
            verdict = explanation.verdict.model_dump(mode="json")
            why = {"parts": dict(explanation.parts), "tokens": explanation.tokens}
            print(json.dumps(verdict | {"explanation": why}), flush=True)
        else:
            console.print(render(explanation))
