"""An explanation on the terminal."""

import json

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from telescope.cli.terminal import plain
from telescope.scoring.explanation import Explanation, Sentence
from telescope.text.language import language_name
from telescope.verdict import Verdict

_SHADES = ("", "black on #ffe8d6", "black on #ffb8a0", "black on #ff7f6b")
_LEGEND = "How far the score moves without each sentence. Above zero, it counts toward a flag."


def render(explanation: Explanation) -> RenderableType:
    verdict, sentences = explanation.verdict, explanation.sentences
    lines: list[RenderableType] = [plain(verdict.summary)] if verdict.summary else []
    if any(sentence.effect is not None for sentence in sentences):
        lines += [Text(_LEGEND, "dim"), _shaded(sentences, verdict)]
    elif explanation.tokens:
        lines.append(plain("".join(piece for piece, _ in explanation.tokens)))
    total = sum(map(abs, explanation.parts.values())) or 1.0
    for name, value in explanation.parts.items():
        lines.append(plain(f"{name}: {value:+.2f} ({abs(value) / total:.0%} of the score)"))
    if verdict.binoculars is not None:
        lines.append(Text(f"Binoculars ratio: {verdict.binoculars:.3f}"))
    return Group(_heading(verdict), Padding(Group(*lines), (0, 0, 1, 2), expand=False))


def _heading(verdict: Verdict) -> Text:
    heading = plain(f"{verdict.id}: {verdict.label}", "bold")
    if verdict.reason == "unsupported_language":
        return heading.append(f" ({verdict.reason}: {language_name(verdict.language or 'und')})")
    if verdict.score is None:
        return heading.append(f" ({verdict.reason})")
    rule = "cleared by the cascade above" if verdict.cleared_by_cascade else "flagged below"
    return heading.append(f"  score {verdict.score:.3f}, {rule} {verdict.threshold:.3f}")


def _shaded(sentences: list[Sentence], verdict: Verdict) -> Table:
    largest = max(abs(sentence.effect or 0.0) for sentence in sentences) or 1.0
    darkest = len(_SHADES) - 1 if verdict.label == "machine" else 1  # dark would accuse
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for text, _, effect in sentences:
        shade = _SHADES[round(darkest * max(effect or 0.0, 0.0) / largest)]
        table.add_row("" if effect is None else f"{effect:+.3f}", Text.assemble(plain(text, shade)))
    return table


def print_explanations(explanations: list[Explanation], console: Console, as_json: bool) -> None:
    for explanation in explanations:
        if as_json:
            verdict = explanation.verdict.model_dump(mode="json")
            why = {
                "parts": dict(explanation.parts),
                "tokens": explanation.tokens,
                "sentences": [sentence._asdict() for sentence in explanation.sentences],
            }
            print(json.dumps(verdict | {"explanation": why}), flush=True)
        else:
            console.print(render(explanation))
