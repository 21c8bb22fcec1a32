"""One HTML page of the most suspect accounts, each with a chart of its evidence over time."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from telescope.accounts import Accounts, AccountVerdict
from telescope.accounts.entry import EVIDENCE_UNIT, NO_TIME, Entry
from telescope.accounts.score import EVIDENCE_LIMIT
from telescope.cli.pages import templates


def report_html(
    accounts: Accounts,
    verdicts: Sequence[AccountVerdict],
    repeating: Sequence[AccountVerdict],
    summary: str,
) -> str:
    charts = [_chart(accounts.history(verdict.author).counted()) for verdict in verdicts]
    return (
        templates(Path(__file__).parent)
        .get_template("report.html.jinja")
        .render(
            accounts=list(zip(verdicts, charts, strict=True)),
            repeating=repeating,
            summary=summary,
            limit=EVIDENCE_LIMIT,
        )
    )


def _chart(counted: list[tuple[Entry, float]]) -> dict[str, Any]:
    """Each post's `place` runs from 0 to 1: by its time, or evenly if the times do not tell."""
    times = [entry.time for entry, _ in counted]
    timed = len(set(times)) > 1 and NO_TIME not in times
    steps = times if timed else list(range(len(counted)))
    return {
        "ends": [_date(times[0]), _date(times[-1])] if timed else None,
        "posts": [
            {
                "entry": entry,
                "evidence": entry.evidence / EVIDENCE_UNIT,
                "place": (step - steps[0]) / max(1, steps[-1] - steps[0]),
                "weight": weight,
                "date": _date(entry.time),
            }
            for (entry, weight), step in zip(counted, steps, strict=True)
        ],
    }


def _date(time: int) -> str:
    if time == NO_TIME:
        return "no time"
    return f"{datetime.fromtimestamp(time / 1000, UTC):%Y-%m-%d %H:%M} UTC"
