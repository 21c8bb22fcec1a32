import numpy as np
import pytest

from calibrate.fitting.accounts import TooFewAuthorsError, fit_accounts
from telescope.accounts.score import peak_score
from tests.support.made_up_accounts import people


def fitted_on(evidence):
    return fit_accounts((str(author), each) for author, own in enumerate(evidence) for each in own)


def flagged_share(evidence, thresholds):
    return np.mean(
        [peak_score(own, thresholds) > thresholds.threshold for own in evidence.tolist()]
    )


@pytest.mark.slow
def test_the_promise_holds_for_other_people_who_write_far_more_posts():
    formal = {"mean": 0.5, "between": 0.75, "within": 0.65}

    fitted = fitted_on(people(400, 8, seed=1, **formal))

    measured = fitted.model_dump(include=set(formal))
    assert measured == pytest.approx(formal, abs=0.08)
    assert 0.002 < flagged_share(people(4000, 200, seed=2, **formal), fitted) <= 0.01


@pytest.mark.slow
def test_real_people_whom_the_simulation_does_not_foresee_raise_the_threshold():
    evidence = people(500, 10, between=0.2)
    evidence[:10] += 2.5

    assert flagged_share(evidence, fitted_on(evidence)) <= 0.01


def test_authors_with_too_few_scored_posts_do_not_count():
    posts = [(str(author), each) for author in range(40) for each in (0.1, 0.2, None)]

    with pytest.raises(TooFewAuthorsError, match="there are 0"):
        fit_accounts(posts + [(None, 0.0)] * 9)
