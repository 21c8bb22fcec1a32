"""The rows of the open corpus that `default` is trained and calibrated on."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from calibrate.data.examples import seeded_share
from recipes.open_data import LANGUAGES, Row, cropped, part_of, take
from recipes.translation import translated

MODEL_WRITTEN = Path(__file__).with_name("model-written")
INFORMAL = ("social", "civic", "forum", "review", "message")

# The most rows of one source in one language, by label and by whether they are informal.
_QUOTAS = {
    ("human", False): 110,
    ("human", True): 330,
    ("machine", False): 150,
    ("machine", True): 330,
}
# From, to, and the rows of each label.
_TRANSLATIONS = (("es", "gl", 120), ("pt", "gl", 80), ("es", "ca", 140), ("pt", "es", 120))
# The corpus has no reviews by people in Portuguese.
_CALIBRATION_TRANSLATIONS = tuple((*each[:2], 100) for each in (*_TRANSLATIONS, ("es", "pt")))

_CALIBRATION_CROPS = (90, 140, 280, 110, 180, 120, 100, 420)


def is_kept_for_accounts(author: str) -> bool:
    """Accounts are calibrated on authors whom the probes never saw."""
    return seeded_share(0, "author", author) < 0.5


def _of_part(corpus: list[Row], part: str) -> list[Row]:
    return [
        row
        for row in corpus
        if part_of(row) == part and not (row.get("author") and is_kept_for_accounts(row["author"]))
    ]


def _translations(
    rows: list[Row], label: str, plan: Iterable[tuple[str, str, int]] = _TRANSLATIONS
) -> list[Row]:
    made = []
    for source, target, count in plan:
        informal = [
            row
            for row in rows
            if (row["language"], row["label"]) == (source, label) and row["domain"] in INFORMAL
        ]
        informal.sort(key=lambda row: seeded_share(0, target, row["text"]))
        chosen = take(informal, count, lambda row: row["source"])
        made += translated([cropped(row, 300) for row in chosen], source, target)
    return made


def _model_written(*names: str) -> list[Row]:
    """A twin shares the group of its human text, which is always in the training part."""
    return [
        row | {"label": "machine", "source": "voices" if "voice:" in row["group"] else "twins"}
        for name in names
        for row in map(json.loads, (MODEL_WRITTEN / f"{name}.jsonl").read_bytes().splitlines())
    ]


def training_rows(corpus: list[Row]) -> list[Row]:
    pool, ours = _of_part(corpus, "train"), _model_written(*LANGUAGES)
    mirrored = {row["group"] for row in ours}
    cells = defaultdict(list)
    for row in sorted(pool, key=lambda row: row["group"] not in mirrored):
        cells[row["source"], row["language"], row["label"]].append(row)
    rows = []
    for (_, _, label), own in sorted(cells.items()):
        is_informal = sum(row["domain"] in INFORMAL for row in own) > len(own) / 2
        rows += take(
            own, _QUOTAS[label, is_informal], lambda row: (row["domain"], row["generator"])
        )
    # The second round's twins are of rows that were already chosen.
    rows += _model_written("mined")
    return rows + ours + _translations(pool, "human") + _translations(pool + ours, "machine")


def human_rows(corpus: list[Row], count: int) -> dict[str, list[Row]]:
    """For each language, of the calibration part. A smaller count gives a prefix of a larger."""
    humans = [row for row in _of_part(corpus, "calibration") if row["label"] == "human"]
    humans += _translations(humans, "human", _CALIBRATION_TRANSLATIONS)

    def kind(row: Row) -> tuple[str, bool]:
        # Informal sources count twice: they are the most like what the profile will judge.
        return row["source"], row["domain"] in INFORMAL and seeded_share(
            0, "kind", row["text"]
        ) < 0.5

    def at_post_length(row: Row) -> Row:
        lot = seeded_share(0, "crop", row["text"])
        return cropped(row, _CALIBRATION_CROPS[int(lot * len(_CALIBRATION_CROPS))])

    by_language = {name: [row for row in humans if row["language"] == name] for name in LANGUAGES}
    return {
        name: [at_post_length(row) for row in take(own, count, kind)]
        for name, own in by_language.items()
    }
