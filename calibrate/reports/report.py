"""One HTML file that needs no network and runs no script."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from calibrate.evaluation.results import Result
from calibrate.reports.charts import charts_of
from calibrate.reports.sheets import sheets_of

if TYPE_CHECKING:
    from calibrate.evaluation.topics import TopicMap


def report_html(
    results: Sequence[Result], sources: Sequence[str], topics: "TopicMap | None", seed: int
) -> str:
    templates = Environment(
        loader=PackageLoader("calibrate.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html.jinja").render(
        sources=sources,
        results=results,
        sheets=sheets_of(results, narrow=False),
        charts=charts_of(results, topics, seed),
    )
