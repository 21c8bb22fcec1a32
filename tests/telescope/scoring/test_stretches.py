import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.scoring.stretches import scores_in_context


def test_one_window_keeps_its_score():
    assert scores_in_context([-2.5], tail_scale=1) == [-2.5]


def test_windows_that_agree_pay_less_for_a_human_opening():
    alone = scores_in_context([6, 6, 6, 6, -4], tail_scale=1)
    agreeing = scores_in_context([6, 6, 6, -4, -4], tail_scale=1)
    assert alone[-1] == pytest.approx(-4 + math.log(5))
    assert agreeing[-2:] == pytest.approx([-4 + math.log(4) / 2] * 2)


@given(st.lists(st.floats(-20, 20), min_size=1, max_size=16), st.floats(0, 3))
def test_no_window_is_accused_for_its_neighbours(own, tail_scale):
    scores = scores_in_context(own, tail_scale)
    assert all(score >= alone for score, alone in zip(scores, own, strict=True))


@pytest.mark.parametrize("windows", [2, 4, 16])
def test_more_windows_do_not_raise_the_false_positive_rate(windows):
    # Logistic scores fall off exponentially, at a scale of 1.
    humans = np.random.default_rng(0).logistic(size=(5000, windows))
    threshold = math.log(0.02 / 0.98)
    flagged = [min(scores_in_context(list(own), tail_scale=1)) < threshold for own in humans]
    assert 0.01 < np.mean(flagged) < 0.026
