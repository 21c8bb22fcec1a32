import numpy as np
import pytest

from telescope.accounts.score import CAUTIOUS, peak_score
from tests.support.made_up_accounts import people, with_generated


def ever_flagged(accounts):
    return np.mean([peak_score(own, CAUTIOUS) > CAUTIOUS.threshold for own in accounts.tolist()])


@pytest.mark.parametrize("posts", [5, 20, pytest.param(200, marks=pytest.mark.slow)])
def test_at_most_one_person_in_a_hundred_is_ever_flagged(posts):
    assert ever_flagged(people(4000, posts)) <= 0.01


def test_a_formal_writer_is_not_flagged_however_much_they_write():
    assert ever_flagged(people(200, 200, mean=1.0, between=0)) <= 0.02


def test_an_account_that_generates_every_post_is_found_in_ten():
    assert ever_flagged(people(200, 10, mean=3)) > 0.9


def test_an_account_that_generates_one_post_in_five_is_found_in_a_hundred():
    assert ever_flagged(with_generated(people(200, 100), 5)) > 0.9


def test_one_extreme_post_does_not_flag_an_account():
    assert peak_score([40, 0.5, 0.5], CAUTIOUS) < CAUTIOUS.threshold
