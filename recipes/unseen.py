"""The samples that accuracy on unknown generators is measured on. Nothing is fitted on them."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from recipes.held_out import read_research
from recipes.open_data import Row, cropped, read_corpus, take

POST_CHARACTERS = 320
GENERATED_TEXTS = 64  # of each source, language and task


def outside_sample(data: Path, sources: Collection[str], human_texts: int) -> list[Row]:
    """At most `human_texts` of each source, in all its languages."""
    cells = defaultdict(list)
    for row in read_corpus(data / "unseen"):
        if row["source"] in sources:
            kind = () if row["label"] == "human" else (row["language"], row["task"])
            cells[row["source"], kind].append(cropped(row, POST_CHARACTERS))
    return [
        row
        for (_, kind), rows in sorted(cells.items())
        for row in take(rows, GENERATED_TEXTS if kind else human_texts, lambda row: row["language"])
    ]


def continuations(data: Path, part: str) -> list[Row]:
    """Texts that base models continued, and as many human ones."""
    return [
        cropped(row, POST_CHARACTERS) | {"source": "autextification", "task": "continue"}
        for language in ("es", "en")
        for row in take(read_research(data, language, part), 300, lambda row: row["label"])
    ]
