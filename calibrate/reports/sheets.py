"""Results as tables of text, which the terminal and the report both show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.table import Table

from calibrate.evaluation.columns import SOURCE
from calibrate.evaluation.intervals import Estimate, Estimates
from calibrate.evaluation.results import MOST_TEXTS_FOR_SCHEMES, Result, Slice
from calibrate.evaluation.workload import Workload
from calibrate.reports.tables import figure_table
from telescope.cli.terminal import plain

# Each figure's name in full, and as the heading of a narrow column.
_NAMES = {
    "precision": ("Precision of the reviewed flags", "Precision"),
    "auroc": ("AUROC", "AUROC"),
    "macro_f1": ("Macro-F1", "Macro-F1"),
    "fpr": ("False positive rate (FPR)", "FPR"),
    "recall": ("Recall", "Recall"),
    "missed": ("Generated posts that were missed", "Missed"),
    "generated": ("Share of all posts that is generated", ""),
    "recall_at_1pct_fpr": ("Recall at 1% false positives", "At 1%"),
    "recall_at_5pct_fpr": ("Recall at 5% false positives", "At 5%"),
    "undecided": ("Undecided", "Undec."),
    "precision_at_1pct_generated": ("Precision if 1 post in 100 is generated", ""),
}
_POSTS_A_DAY = {"reviews": "To review", "false_positives": "Innocent", "false_negatives": "Missed"}
# The counts come first, where a phone shows them.
_WORKLOAD = {**_POSTS_A_DAY, "precision": "Precision", "fpr": "FPR", "recall": "Recall"}

_BELOW_ONE = 0.99  # rounding must not make an interval look like certainty

# Each result, with the cell that tells its rows from the others'. One result needs none.
Tagged = Sequence[tuple[Result, list[str]]]


class Cell(NamedTuple):
    value: str
    below: str = ""


@dataclass(frozen=True)
class Sheet:
    """Each row is its `names`, then its `figures`."""

    title: str
    names: list[str]
    figures: list[str]
    rows: list[tuple[list[str], list[Cell]]]
    caption: str = ""
    leads: bool = False  # in the report it stands above the charts

    def to_rich(self) -> Table:
        table = figure_table(self.names, self.figures, self.title)
        table.show_header = bool(self.figures)
        table.caption, table.caption_justify = self.caption or None, "left"
        for names, cells in self.rows:
            shown = [
                plain(cell.value).append(cell.below and f"\n{cell.below}", "dim") for cell in cells
            ]
            table.add_row(*map(plain, names), *shown)
        return table


def sheets_of(results: Sequence[Result], *, narrow: bool) -> list[Sheet]:
    """In `narrow` sheets a profile goes by its number, which the first sheet gives."""
    tags = [[f"#{n}" if narrow else each.run.name] for n, each in enumerate(results, 1)]
    tagged = list(zip(results, tags if len(results) > 1 else [[]], strict=True))
    heading = ["" if narrow else "Profile"] if len(results) > 1 else []
    columns = dict.fromkeys(column for result in results for column in result.by)
    sheets = [
        _overall(results, [" ".join([*(tag if narrow else []), r.run.name]) for r, tag in tagged]),
        *(_workload(result.workload, tag) for result, tag in tagged if result.workload),
        _caveats(tagged, heading),
        _schemes(tagged, heading),
        _parts(tagged, heading),
        *(_by(column, tagged, heading) for column in columns),
    ]
    return [sheet for sheet in sheets if sheet.rows]


def _overall(results: Sequence[Result], names: list[str]) -> Sheet:
    rows = [
        (["Human texts"], [Cell(f"{result.overall.human:,}") for result in results]),
        (["Generated texts"], [Cell(f"{result.overall.machine:,}") for result in results]),
    ]
    for kind in ("training", "calibration"):
        counts = [result.run.left_out.get(kind, 0) for result in results]
        if any(counts):
            rows.append(([f"Left out: {kind} texts"], [Cell(f"{count:,}") for count in counts]))
    for figure, (name, _) in _NAMES.items():
        if any(figure in result.overall.figures for result in results):
            rows.append(([name], [_cell(figure, r.overall.figures.get(figure)) for r in results]))
    caption = (
        "Under each figure is its 95% interval. Undecided counts as not flagged, and ranks as the"
        " most human."
    )
    return Sheet("Overall", [""], names, rows, caption, leads=True)


def _workload(workload: Workload, tag: list[str]) -> Sheet:
    title = " ".join([*tag, f"A day of {workload.daily_volume:,} posts"])
    caption = "Innocent: posts to review that people wrote."
    if workload.prevalence is None:
        title += ", flagged as often as these"
        caption += " --prevalence does not apply, because recall is unknown."
    else:
        title += f", {100 * workload.prevalence:g}% of them generated"
        caption += (
            " Missed: generated posts that are not flagged. Set your own stream's figures with"
            " --daily-volume and --prevalence."
        )
    if len(workload.rows) > 1:
        caption += " The rows after the first move one threshold over all these texts."
    rows = [
        ([f"for {100 * rate:g}% FPR" if rate else "as they are"], _cells(list(_WORKLOAD), row))
        for rate, row in workload.rows.items()
        if any(row.values())
    ]
    return Sheet(title, ["Thresholds"], list(_WORKLOAD.values()), rows, caption, leads=True)


def _caveats(tagged: Tagged, heading: list[str]) -> Sheet:
    rows: list[tuple[list[str], list[Cell]]] = [
        ([*tag, caveat.reason], []) for result, tag in tagged for caveat in result.caveats
    ]
    return Sheet("Why some figures are missing", [*heading, ""], [], rows, leads=True)


def _by(column: str, tagged: Tagged, heading: list[str]) -> Sheet:
    values = dict.fromkeys(value for result, _ in tagged for value in result.by.get(column, {}))
    found = [
        ([value, *tag], part)
        for value in values
        for result, tag in tagged
        if (part := result.by.get(column, {}).get(value))
    ]
    figures = [
        figure
        for figure, (_, short) in _NAMES.items()
        if short and any(part.figures.get(figure) for _, part in found)
    ]
    borrows = any(not part.human and part.figures["auroc"] for _, part in found)
    rows = [(names, [_counts(part), *_cells(figures, part.figures)]) for names, part in found]
    rows += [
        (["mean of sources", *tag], [Cell(""), *_cells(figures, result.mean_of_sources)])
        for result, tag in tagged
        if column == SOURCE and result.mean_of_sources
    ]
    return Sheet(
        f"By {column}",
        ["Tokens" if column == "length" else column.capitalize(), *heading],
        ["Texts", *(_NAMES[figure][1] for figure in figures)],
        rows,
        "Under Texts: human/generated."
        + (" At 1% and 5%: recall at that false positive rate." if "auroc" in figures else "")
        + (
            " A row with no human text is ranked against those of its languages." if borrows else ""
        ),
    )


def _parts(tagged: Tagged, heading: list[str]) -> Sheet:
    bands = list(dict.fromkeys(band for result, _ in tagged for band in result.by["length"]))
    rows = []
    for result, tag in tagged:
        slices = {"all": result.overall} | result.by["length"]
        whole = {band: part.figures["auroc"] for band, part in slices.items()}
        if not (result.parts and any(whole.values())):
            continue
        for name, aurocs in ({"whole score": whole} | result.parts).items():
            cells = [_cell("auroc", aurocs.get(band)) for band in ("all", *bands)]
            rows.append(([name, *tag], cells))
    return Sheet("AUROC of each part alone, by tokens", ["Part", *heading], ["All", *bands], rows)


def _schemes(tagged: Tagged, heading: list[str]) -> Sheet:
    figures = ["macro_f1", "fpr", "recall"]
    return Sheet(
        "Threshold schemes",
        ["Scheme", *heading],
        [_NAMES[figure][1] for figure in figures],
        [
            ([scheme, *tag], _cells(figures, estimates))
            for result, tag in tagged
            for scheme, estimates in result.schemes.items()
        ],
        "Not the profile's thresholds: each fifth of these texts is judged by thresholds fitted"
        " for macro-F1 on the rest."
        + (
            f" They are a random sample of at most about {MOST_TEXTS_FOR_SCHEMES:,}."
            if any(len(result.run.scores) > MOST_TEXTS_FOR_SCHEMES for result, _ in tagged)
            else ""
        ),
    )


def _counts(part: Slice) -> Cell:
    return Cell(f"{part.human + part.machine:,}", f"{part.human}/{part.machine}")


def _cells(figures: Sequence[str], estimates: Estimates) -> list[Cell]:
    return [_cell(figure, estimates.get(figure)) for figure in figures]


def _cell(figure: str, estimate: Estimate | None) -> Cell:
    if estimate is None:
        return Cell("-")
    if figure in (*_POSTS_A_DAY, "missed"):
        low, high = math.floor(round(estimate.low, 6)), math.ceil(round(estimate.high, 6))
        return Cell(
            f"{estimate.value:,.{1 if 0 < estimate.value < 10 else 0}f}", f"{low:,}-{high:,}"
        )
    ends = min(estimate.low, _BELOW_ONE), estimate.high
    if figure in ("auroc", "macro_f1"):
        interval = "-".join(f"{end:.2f}".removeprefix("0")[:3] for end in ends)
        return Cell(f"{estimate.value:.3f}", interval)
    interval = "-".join(f"{end * 100:.{_decimals(end)}f}" for end in ends)
    return Cell(f"{estimate.value:.{max(1, _decimals(estimate.value))}%}", interval)


def _decimals(share: float) -> int:
    """Of a percentage. A small false positive rate must not be rounded to none."""
    return 2 if 0 < share < 0.00095 else 1 if share < 0.0995 else 0
