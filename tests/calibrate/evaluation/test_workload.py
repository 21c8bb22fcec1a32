import json

import numpy as np
import pytest
from scipy.stats import binomtest

from calibrate.evaluation.metrics import decision_figures, ranking_figures
from calibrate.evaluation.run import Run, Traffic
from calibrate.evaluation.workload import workload_of
from tests.support.synthetic import scores_of, verdict_row, write_rows

# 200 human scores from 0.45 in steps of 0.01, of which 5 are flagged.
ROWS = [verdict_row(f"h{n}", (45 + n) / 100, "human") for n in range(200)]
ROWS += [
    verdict_row(f"m{n}", score, "machine") for n, score in enumerate([0.1, 0.465, 0.51, 9] * 5)
]
STREAM = "--prevalence", 0.05, "--daily-volume", 20_000, "--no-schemes"


@pytest.fixture
def evaluate(invoke, tmp_path):
    return lambda rows, *options: invoke("evaluate", write_rows(tmp_path / "a", rows), *options)


def values(row):
    return {name: item["value"] for name, item in row.items() if isinstance(item, dict)}


def test_the_table_has_the_counts_worked_out_on_paper(evaluate):
    [result] = json.loads(evaluate(ROWS, *STREAM, "--json").stdout)["results"]

    rows = {row["target_fpr"]: row for row in result["workload"]["rows"]}
    assert values(rows[None]) == pytest.approx(
        {
            "fpr": 0.025,
            "recall": 0.5,
            "reviews": 975,
            "false_positives": 475,
            "true_positives": 500,
            "false_negatives": 500,
            "precision": 500 / 975,
        },
        abs=1e-5,
    )
    reviews = [values(rows[rate])["reviews"] for rate in (0.005, 0.01, 0.05)]
    assert reviews == [95 + 250, 190 + 500, 950 + 750]
    innocent, interval = rows[0.01]["false_positives"], binomtest(2, 200).proportion_ci()
    assert [innocent["low"], innocent["high"]] == pytest.approx(19_000 * np.array(interval), 1e-5)
    assert values(rows[0.001]) == {}
    assert "0.1% takes 1,000 independent human texts" in result["caveats"][0]["reason"]


@pytest.mark.slow
def test_the_terminal_and_the_report_show_the_table(evaluate, tmp_path):
    shown = evaluate(ROWS, *STREAM, "--report", tmp_path / "r.html").stdout

    for text in (shown, (tmp_path / "r.html").read_text("utf-8")):
        assert "A day of 20,000 posts, 5% of them generated" in text
        assert all(each in text for each in ("975", "475", "1,700", "takes 1,000 independent"))


def test_human_posts_alone_give_the_innocent_and_no_total(evaluate):
    [result] = json.loads(evaluate(ROWS[:200], *STREAM, "--json").stdout)["results"]

    [row] = result["workload"]["rows"]
    assert values(row) == {"fpr": 0.025, "false_positives": 475}
    assert "no generated text" in result["caveats"][0]["reason"]


@pytest.mark.parametrize("prevalence", ["0", "1", "5", "nan"])
def test_a_prevalence_is_a_share(evaluate, prevalence):
    assert "1% is 0.01" in evaluate(ROWS, "--prevalence", prevalence).stderr


@pytest.mark.slow
def test_the_interval_holds_the_posts_that_the_threshold_would_really_flag():
    from scipy.stats import norm

    is_machine, inside = np.arange(600) < 200, 0
    for seed in range(20):
        scores = scores_of(np.random.default_rng(seed).normal(-2.0 * is_machine), is_machine)
        run = Run("p", scores, scores.score < -2, np.full(600, -2.0), [])
        overall = ranking_figures(scores, 0) | decision_figures(scores, run.flagged, 0)
        reviews = workload_of(run, overall, Traffic(1000, 0.1), 0).rows[0.02]["reviews"]
        threshold = np.sort(scores.score[~is_machine])[8]
        inside += (
            reviews.low < 900 * norm.cdf(threshold) + 100 * norm.cdf(threshold + 2) < reviews.high
        )

    assert inside >= 18
