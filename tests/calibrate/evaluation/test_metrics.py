import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score, roc_auc_score

from calibrate.evaluation.metrics import decision_figures, ranking_figures
from tests.support.synthetic import scores_of

ROWS = st.lists(st.tuples(st.sampled_from([0, 1, 2, 3, math.inf]), st.booleans()), min_size=2)


@given(ROWS)
@pytest.mark.slow
def test_figures_agree_with_scikit_learn_through_ties_and_undecided_texts(rows):
    scores = scores_of(*zip(*rows, strict=True))
    assume(len(set(scores.is_machine)) == 2)
    flagged = scores.score < 2

    figures = ranking_figures(scores, 0) | decision_figures(scores, flagged, 0)

    auroc = roc_auc_score(scores.is_machine, -np.minimum(scores.score, 9))
    assert figures["auroc"].value == pytest.approx(auroc)
    macro_f1 = f1_score(scores.is_machine, flagged, average="macro")
    assert figures["macro_f1"].value == pytest.approx(macro_f1)
    assert all(0 <= f.low <= f.value <= f.high <= 1 + 1e-9 for f in figures.values() if f)


def test_recall_at_a_rate_allows_exactly_that_many_false_positives():
    machine = [-1, 0.5, 1.5, 4.5, 5.5]
    scores = scores_of([*range(100), *machine], [False] * 100 + [True] * 5)

    figures = ranking_figures(scores, 0)

    assert figures["recall_at_1pct_fpr"].value == 2 / 5
    assert figures["recall_at_5pct_fpr"].value == 4 / 5


def test_an_interval_is_as_wide_as_theory_says_and_copies_do_not_narrow_it():
    flagged = np.arange(400) < 200
    alone = decision_figures(scores_of(np.zeros(400), False), flagged, 0)["fpr"]
    copies = scores_of(np.zeros(4000), False, group=np.repeat(np.arange(400), 10))
    grouped = decision_figures(copies, np.repeat(flagged, 10), 0)["fpr"]

    for rate in (alone, grouped):
        assert rate.high - rate.low == pytest.approx(2 * 1.96 * math.sqrt(0.25 / 400), rel=0.12)


def test_no_false_positive_among_few_texts_promises_little():
    is_machine = np.arange(200) < 100

    figures = decision_figures(scores_of(np.zeros(200), is_machine), is_machine, 0)

    assert figures["fpr"].high == pytest.approx(0.0362, abs=1e-4)
    assert figures["precision_at_1pct_generated"].low < 0.25


@pytest.mark.parametrize("hits", [1, 2, 5, 30])
@pytest.mark.parametrize("copies", [1, 10])
def test_no_interval_is_narrower_than_the_exact_binomial_one(hits, copies):
    group = np.repeat(np.arange(300), copies)

    rate = decision_figures(scores_of(0 * group, False, group=group), group < hits, 0)["fpr"]

    exact = binomtest(hits, 300).proportion_ci()
    assert rate.low <= exact.low + 1e-9 < exact.high - 1e-9 <= rate.high < 1.1 * exact.high


def test_a_handful_of_texts_promises_nothing():
    apart = ranking_figures(scores_of([0.1, 0.9], [1, 0]), seed=0)
    one_generated = ranking_figures(scores_of(np.arange(101), np.arange(101) == 50), seed=0)

    assert all(figure.value == 1 and figure.low < 0.05 for figure in apart.values())
    assert vars(one_generated["auroc"]) == pytest.approx({"value": 0.5, "low": 0, "high": 1})


@pytest.mark.slow
@pytest.mark.parametrize("copies", [1, 4])
def test_a_large_set_has_exact_values_and_the_intervals_of_a_full_bootstrap(monkeypatch, copies):
    generator = np.random.default_rng(0)
    is_machine = np.repeat(generator.random(12_000) < 0.3, copies)
    score = np.repeat(generator.normal(size=12_000), copies) - 2 * is_machine
    scores = scores_of(score, is_machine, group=np.repeat(np.arange(12_000), copies))

    quick = ranking_figures(scores, 0) | decision_figures(scores, score < -2, 0)
    monkeypatch.setattr("calibrate.evaluation.intervals.MOST_GROUPS", math.inf)
    monkeypatch.setattr("calibrate.evaluation.metrics._MOST_CUTS", math.inf)
    full = ranking_figures(scores, 0) | decision_figures(scores, score < -2, 0)

    assert quick["auroc"].value == pytest.approx(roc_auc_score(is_machine, -score), abs=1e-12)
    for name in ("auroc", "recall_at_1pct_fpr", "recall_at_5pct_fpr", "fpr", "recall"):
        tolerance = 0.15 * (full[name].high - full[name].low)
        assert quick[name].value == full[name].value
        assert vars(quick[name]) == pytest.approx(vars(full[name]), abs=tolerance)
