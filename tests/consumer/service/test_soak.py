import pytest

from tests.support.soak import Soak

pytestmark = pytest.mark.kafka


@pytest.mark.parametrize("commit_first", [False, True])
def test_the_soak_reports_loss_only_when_commit_comes_before_publish(kafka, tmp_path, commit_first):
    soak = Soak(kafka, tmp_path, "at-least-once", commit_first)
    tally = soak.run(posts=600, faults=["kill before_send"] * 2, seed=0)
    assert tally.judged + tally.dead_lettered + tally.lost == 600
    assert tally.keeps("at-least-once") != commit_first
