"""Informal text for languages whose only informal rows are generated.

Apertium goes nearly word for word, so a writer's style survives. Both labels are translated, so
its mistakes tell nothing.
"""

import subprocess

from recipes.open_data import Row

_MODES = {
    ("es", "gl"): "es-gl",
    ("es", "pt"): "es-pt_BR",
    ("es", "ca"): "spa-cat",
    ("pt", "gl"): "pt-gl",
    ("pt", "ca"): "por-cat",
    ("pt", "es"): "pt-es",
}
_BREAK = "\n\n"


def translated(rows: list[Row], source: str, target: str) -> list[Row]:
    output = subprocess.run(
        ["apertium", "-u", _MODES[source, target]],
        input=_BREAK.join(row["text"] for row in rows),
        capture_output=True,
        check=True,
        encoding="utf-8",
    ).stdout
    return [
        row
        | {"text": " ".join(text.split()), "language": target, "origin": row["source"]}
        | {"source": "translated"}
        for row, text in zip(rows, output.strip().split(_BREAK), strict=True)
    ]
