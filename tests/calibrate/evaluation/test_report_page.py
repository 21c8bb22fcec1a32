"""The report, in Chromium."""

import numpy as np
import pytest

from calibrate.evaluation.results import evaluate_run
from calibrate.evaluation.run import Run, Traffic
from calibrate.reports.report import report_html
from tests.support.synthetic import scores_of


@pytest.mark.slow
def test_a_small_phone_shows_the_innocent_without_scrolling(browser, tmp_path, monkeypatch):
    monkeypatch.setattr("calibrate.reports.report.charts_of", lambda *_: [])  # the slow part
    scores = scores_of(np.arange(400) / 400, np.arange(400) % 5 * np.arange(400) < 100)
    run = Run("mine", scores, scores.score < 0.3, np.full(400, 0.3), ["p"] * 400)
    result = evaluate_run(run, 0, schemes=False, traffic=Traffic(3_000_000))
    (tmp_path / "r.html").write_text(report_html([result], ["data"], None, 0), "utf-8")
    page = browser.new_page(viewport={"width": 320, "height": 640})

    page.goto((tmp_path / "r.html").as_uri())

    box = page.get_by_role("columnheader", name="Innocent").bounding_box()
    assert 0 < box["x"] < box["x"] + box["width"] <= 320 - 16
    assert page.evaluate("document.documentElement.scrollWidth") == 320
