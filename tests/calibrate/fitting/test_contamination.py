import numpy as np
import pytest
from scipy.stats import norm
from scipy.stats import t as student

from calibrate.fitting.conformal import conformal_bands
from calibrate.fitting.contamination import contamination
from telescope.profiles.thresholds import Tail, ThresholdTable
from tests.support.synthetic import scores_of

GENERATED = norm(3.2, 1.2)


def score_of(suspicion):
    """A scale with a long suspect tail, as a classifier's has."""
    return -np.exp(suspicion / 2)


def table_with(humans):
    bands = conformal_bands(scores_of(score_of(humans), False), 0.01)
    return ThresholdTable(
        fingerprint="", objective="fpr", languages={"es": bands}, tail=Tail.of([bands])
    )


TABLE = table_with(norm.ppf(np.arange(1, 5000) / 5000))


def rates(people, share, seed, decide=0, texts=1500):
    """The true false positive rate and recall of the threshold for 1%, and the share found."""
    generated = round(share * texts)
    suspicion = np.append(people.rvs(texts - generated, seed), GENERATED.rvs(generated, seed + 99))
    known = suspicion > np.sort(suspicion)[-decide - 1]
    scores = scores_of(score_of(suspicion), known & (np.arange(texts) >= texts - generated))
    found, set_aside = contamination(scores, known, TABLE)
    [band] = conformal_bands(scores_of(scores.score, set_aside), 0.01)
    cut = 2 * np.log(-band.threshold)
    return people.sf(cut), GENERATED.sf(cut), found.share


@pytest.mark.parametrize("people", [norm(-0.5, 0.9), norm(0, 1), norm(0.7, 0.9)])
@pytest.mark.parametrize("share", [0, 0.005, 0.02, 0.05])
def test_generated_posts_cost_little_recall_and_add_few_false_positives(people, share):
    fpr, recall, found = np.mean([rates(people, share, seed) for seed in range(8)], axis=0)

    assert fpr < 0.015
    assert recall > 0.9 * GENERATED.sf(people.isf(0.01))
    assert found == pytest.approx(share, abs=0.01, rel=0.3)


def test_deciding_the_most_suspect_texts_clears_people_who_only_look_generated():
    def fpr(decide):
        return np.mean([rates(student(3), 0, seed, decide)[0] for seed in range(5)])

    assert fpr(decide=30) < 0.013 < 0.015 < fpr(decide=0)


def test_decided_posts_are_not_made_up_for_a_second_time():
    """As when moderators find the bots by their accounts."""
    suspicion = np.append(norm.ppf(np.arange(1, 1500) / 1500), GENERATED.rvs(60, 0))
    is_machine = np.arange(len(suspicion)) >= 1499

    _, set_aside = contamination(scores_of(score_of(suspicion), is_machine), is_machine, TABLE)

    assert set_aside[is_machine].all()
    [band] = conformal_bands(scores_of(score_of(suspicion), set_aside), 0.01)
    assert (score_of(suspicion[~is_machine]) < band.threshold).mean() < 0.015


@pytest.mark.parametrize(
    "table", [TABLE, ThresholdTable(fingerprint="", objective="f1", languages={})]
)
@pytest.mark.parametrize("scores", [[-1.0], [-1.0] * 200, [-1.0, -1.1, -0.9]])
def test_a_sample_with_nothing_to_fit_loses_no_text(table, scores):
    _, set_aside = contamination(scores_of(scores, False), np.zeros(len(scores), bool), table)

    assert not set_aside.any()


def test_with_no_earlier_thresholds_the_samples_own_bulk_is_the_scale():
    table = ThresholdTable(fingerprint="", objective="fpr", languages={})
    scores = scores_of([*norm(1, 0.05).rvs(1000, 0), *norm(0.75, 0.03).rvs(30, 1)], False)

    found, set_aside = contamination(scores, np.zeros(1030, bool), table)

    assert set_aside[1000:].sum() >= 27
    assert set_aside[:1000].sum() <= 8
    assert found.low <= 30 / 1030 <= found.high
