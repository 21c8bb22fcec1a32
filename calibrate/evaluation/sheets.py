"""Results as tables of text, which the terminal and the report both show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.table import Table

from calibrate.evaluation.metrics import Estimate, Estimates
from calibrate.evaluation.results import Result
from calibrate.tables import figure_table
from telescope.terminal import plain

# Each figure's name in full, and as the heading of a narrow column.
_NAMES = {
    "auroc": ("AUROC", "AUROC"),
    "macro_f1": ("Macro-F1", "Macro-F1"),
    "fpr": ("False positive rate (FPR)", "FPR"),
    "recall": ("Recall", "Recall"),
    "recall_at_1pct_fpr": ("Recall at 1% false positives", "At 1%"),
    "recall_at_5pct_fpr": ("Recall at 5% false positives", "At 5%"),
    "undecided": ("Undecided", "Undec."),
    "precision_at_1pct_generated": ("Precision if 1 post in 100 is generated", ""),
}


class Cell(NamedTuple):
    value: str
    interval: str = ""


@dataclass(frozen=True)
class Sheet:
    """Each row is its `names`, then its `figures`."""

    title: str
    names: list[str]
    figures: list[str]
    rows: list[tuple[list[str], list[Cell]]]
    caption: str = ""

    def to_rich(self) -> Table:
        table = figure_table(self.names, self.figures, self.title)
        table.caption, table.caption_justify = self.caption or None, "left"
        for names, cells in self.rows:
            shown = [
                plain(cell.value).append(cell.interval and f"\n{cell.interval}", "dim")
                for cell in cells
            ]
            table.add_row(*map(plain, names), *shown)
        return table


def sheets_of(results: Sequence[Result]) -> list[Sheet]:
    columns = dict.fromkeys(column for result in results for column in result.by)
    sheets = [_overall(results), *(_by(column, results) for column in columns)]
    return [sheet for sheet in (*sheets, _parts(results), _schemes(results)) if sheet.rows]


def _overall(results: Sequence[Result]) -> Sheet:
    rows = [
        (["Human texts"], [Cell(f"{result.overall.human:,}") for result in results]),
        (["Generated texts"], [Cell(f"{result.overall.machine:,}") for result in results]),
    ]
    for figure, (name, _) in _NAMES.items():
        rows.append(([name], [_cell(figure, result.overall.figures[figure]) for result in results]))
    caption = "With 95% intervals. Undecided counts as not flagged, and ranks as the most human."
    names = [" ".join([*_profile(results, result), result.run.name]) for result in results]
    return Sheet("Overall", [""], names, rows, caption)


def _by(column: str, results: Sequence[Result]) -> Sheet:
    figures = [figure for figure, (_, heading) in _NAMES.items() if heading]
    values = dict.fromkeys(value for result in results for value in result.by.get(column, {}))
    found = [
        (value, result, part)
        for value in values
        for result in results
        if (part := result.by.get(column, {}).get(value))
    ]
    borrows = any(not part.human and part.figures["auroc"] for _, _, part in found)
    return Sheet(
        f"By {column}",
        ["Tokens" if column == "length" else column.capitalize(), *_profile(results)],
        ["Texts", *(_NAMES[figure][1] for figure in figures)],
        [
            (
                [value, *_profile(results, result)],
                [Cell(f"{part.human + part.machine:,}"), *_cells(figures, part.figures)],
            )
            for value, result, part in found
        ],
        "At 1% and 5%: recall at that false positive rate."
        + (" A row with no human text is ranked against all human texts." if borrows else ""),
    )


def _parts(results: Sequence[Result]) -> Sheet:
    bands = list(dict.fromkeys(band for result in results for band in result.by["length"]))
    rows = []
    for result in filter(lambda result: result.parts, results):
        slices = {"all": result.overall} | result.by["length"]
        whole = {band: part.figures["auroc"] for band, part in slices.items()}
        for name, aurocs in ({"whole score": whole} | result.parts).items():
            cells = [_cell("auroc", aurocs.get(band)) for band in ("all", *bands)]
            rows.append(([name, *_profile(results, result)], cells))
    names = ["Part", *_profile(results)]
    return Sheet("AUROC of each part alone, by tokens", names, ["All", *bands], rows)


def _schemes(results: Sequence[Result]) -> Sheet:
    figures = ["macro_f1", "fpr", "recall"]
    return Sheet(
        "Threshold schemes",
        ["Scheme", *_profile(results)],
        [_NAMES[figure][1] for figure in figures],
        [
            ([scheme, *_profile(results, result)], _cells(figures, estimates))
            for result in results
            for scheme, estimates in result.schemes.items()
        ],
        "Not the profile's thresholds: each fifth of these texts is judged by thresholds fitted"
        " for macro-F1 on the rest.",
    )


def _profile(results: Sequence[Result], result: Result | None = None) -> list[str]:
    """The cell that numbers a row's profile, or its heading. One profile needs no such column."""
    if len(results) == 1:
        return []
    return [next((f"#{n}" for n, each in enumerate(results, 1) if each is result), "")]


def _cells(figures: Sequence[str], estimates: Estimates) -> list[Cell]:
    return [_cell(figure, estimates[figure]) for figure in figures]


def _cell(figure: str, estimate: Estimate | None) -> Cell:
    if estimate is None:
        return Cell("-")
    ends = estimate.low, estimate.high
    if figure in ("auroc", "macro_f1"):
        interval = "-".join(f"{end:.2f}".removeprefix("0")[:3] for end in ends)
        return Cell(f"{estimate.value:.3f}", interval)
    interval = "-".join(f"{end * 100:.{1 if end < 0.0995 else 0}f}" for end in ends)
    return Cell(f"{estimate.value:.1%}", interval)
