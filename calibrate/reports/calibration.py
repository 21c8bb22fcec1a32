"""What `calibrate` shows of its result."""

from collections.abc import Iterator

from rich.table import Table

from calibrate.fitting.bands import band_names
from calibrate.fitting.calibration import Calibration
from calibrate.reports.tables import figure_table, print_tables
from telescope.cli.terminal import note, plain

_FEWEST_TO_DECIDE, _MOST_TO_DECIDE = 10, 30  # in each language
_SHOWN_CHARACTERS = 80


def show_calibration(result: Calibration) -> None:
    tables = [_bands(result), _rates(result)]
    print_tables(
        [*tables, _generated(result), _to_decide(result)] if result.contamination else tables
    )
    for line in _changes(result):
        note(line)


def _bands(result: Calibration) -> Table:
    table = figure_table(["Language"], ["Tokens", "Texts", "Flagged below"])
    for language in result.changed:
        bands = result.table.languages[language]
        names = band_names([band.min_tokens for band in bands])
        for name, band in zip(names, bands, strict=True):
            table.add_row(plain(language), name, f"{band.texts:,}", f"{band.threshold:.4f}")
    return table


def _rates(result: Calibration) -> Table:
    title = "False positives on your human texts, which the new thresholds were fitted on"
    table = figure_table(["Language"], ["Before", "After"], title)
    for language in result.changed:
        counts = (result.flagged(each, language) for each in (result.earlier, result.table))
        rates = (f"{k / n:.1%} ({k:,} of {n:,})" if n else "uncalibrated" for k, n in counts)
        table.add_row(plain(language), *rates)
    return table


def _generated(result: Calibration) -> Table:
    figures = ["Texts", "Share", "90% interval", "Set aside"]
    table = figure_table(["Language"], figures, "How much of the sample looks generated")
    for language, found in result.contamination.items():
        set_aside = result.sample.scores.is_machine[found.order].sum()
        shares = f"{found.share:.1%}", f"{found.low:.1%} to {found.high:.1%}"
        table.add_row(plain(language), f"{len(found.order):,}", *shares, f"{set_aside:,}")
    return table


def _to_decide(result: Calibration) -> Table:
    """The most suspect of the unread texts: a threshold lies among them, or just above."""
    sample = result.sample
    title = "Texts to decide, which would tighten the thresholds most"
    table = figure_table(
        ["Id", "Language", "Score", *(["Text"] if sample.texts else [])], [], title
    )
    for language, found in result.contamination.items():
        expected = round((found.share + (result.table.fpr or 0)) * len(found.order))
        count = min(max(expected, _FEWEST_TO_DECIDE), _MOST_TO_DECIDE)
        for row in found.order[~sample.known[found.order]][:count].tolist():
            cells = [sample.ids[row], language, f"{sample.scores.score[row]:.3f}"]
            if sample.texts:
                cells.append(" ".join(sample.texts[row].split())[:_SHOWN_CHARACTERS])
            table.add_row(*map(plain, cells))
    return table


def _changes(result: Calibration) -> Iterator[str]:
    kept = [language for language in result.table.languages if language not in result.changed]
    yield f"Changed the thresholds of {', '.join(result.changed)}." + (
        f" Kept those of {', '.join(kept)}, each at its earlier rate." if kept else ""
    )
    if result.contamination:
        yield (
            "Texts with no label may be generated, so the rate is an estimate. To tighten it,"
            " decide the texts above in a CSV of post_id and decision (human or machine), and run"
            " this again with --decisions FILE. If people wrote them all, give --all-human."
        )
    people = result.table.accounts
    if people and result.earlier and people is result.earlier.accounts:
        yield "Kept the account thresholds."
    elif people:
        yield (
            f"Fitted accounts on {people.authors:,} authors. Evidence varies by {people.between:g}"
            f" between people and {people.within:g} within a person. An account is flagged above"
            f" {people.threshold:g}."
        )
