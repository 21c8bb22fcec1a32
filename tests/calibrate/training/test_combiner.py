import numpy as np
import pytest

from calibrate.training.combiner import fit_combiner
from calibrate.training.distilling import Teacher
from calibrate.training.excerpts import Excerpt


def made_up(count=6000):
    """One text in six is generated. Basque lies apart from Spanish in every part."""
    chance = np.random.default_rng(0)
    excerpts = [Excerpt("", n % 6 > 0, ("es", "eu")[n // 6 % 2], str(n % 7)) for n in range(count)]
    found = []
    for each in excerpts:
        centre = 5 * each.is_human + 3 * (each.language == "eu")
        ratio = chance.normal(1 + 0.1 * (each.language == "eu"), 0.05)
        found.append(
            {
                "statistics": {"binoculars": ratio, "scaled_ratio": 6 * ratio, "root_length": 6},
                "encoder": {"logit": chance.normal(centre)},
                "ngrams": {"logit": chance.normal(centre)},
            }
        )
    return excerpts, found


@pytest.fixture(scope="module")
def fitted():
    excerpts, found = made_up()
    return excerpts, found, fit_combiner(excerpts, found, ["es", "eu"])


def total(arrays, test, excerpt, numbers):
    keys = {part: f"test/{test}/{part}.{excerpt.language}" for part in numbers}
    return sum(arrays[key] @ [*numbers[p].values(), 1] for p, key in keys.items() if key in arrays)


def test_the_pair_never_clears_a_text_and_takes_few_of_the_false_positives(fitted):
    excerpts, found, whole = fitted
    assert not [name for name in whole.arrays if name.startswith("test/style/statistics")]
    style, ratio = (
        np.array([total(whole.arrays, test, *each) for each in zip(excerpts, found, strict=True)])
        for test in ("style", "ratio")
    )
    assert np.minimum(style, ratio) == pytest.approx(whole.scores)
    is_human = np.array([each.is_human for each in excerpts])
    assert (ratio[is_human] < np.quantile(style[is_human], 0.01)).mean() < 0.002
    cheap = {part: numbers for part, numbers in found[7].items() if part != "statistics"}
    assert whole.style(excerpts[7].language, cheap) == pytest.approx(style[7])


def test_human_text_scores_alike_in_every_language(fitted):
    excerpts, _, whole = fitted
    spanish, basque = (
        whole.scores[[each.is_human and each.language == language for each in excerpts]]
        for language in ("es", "eu")
    )
    assert (basque.mean(), basque.std()) == pytest.approx((spanish.mean(), spanish.std()), abs=0.1)


def test_a_first_tier_that_knows_less_gets_more_slack(fitted):
    excerpts, _, whole = fitted
    noise = np.random.default_rng(1).normal(size=(len(excerpts), 1, 4))
    teacher = Teacher(excerpts, whole.scores, None, ["es", "eu"])
    sharp, blurred = (
        teacher.distil("early", whole.scores[:, None, None] + blur * noise) for blur in (0.1, 20)
    )
    assert sharp.arrays["slack/early"] < blurred.arrays["slack/early"]


def test_a_stored_tier_gives_the_score_that_it_was_taught(fitted):
    excerpts, chance = fitted[0], np.random.default_rng(1)
    states, ngrams = chance.normal(size=(len(excerpts), 1, 2)), chance.normal(size=len(excerpts))
    is_basque = np.array([each.language == "eu" for each in excerpts])
    styles = states[:, 0] @ [1, -1] + 0.5 * ngrams + is_basque + 2
    tier = Teacher(excerpts, styles, ngrams, ["es", "eu"]).distil("early", states)
    for at in (0, 6):
        logit = tier.probe @ [*states[at, 0], 9, 9, 1]
        found = tier.arrays[f"tier/early/early.{excerpts[at].language}"] @ [logit, 1]
        found += tier.arrays["tier/early/ngrams"] @ [ngrams[at], 1]
        assert found == pytest.approx(styles[at], abs=0.1)


def test_a_tier_of_no_layers_reads_only_the_ngrams(fitted):
    excerpts = fitted[0]
    ngrams = np.random.default_rng(1).normal(size=len(excerpts))
    styles = 0.5 * ngrams + [each.language == "eu" for each in excerpts] + 2
    no_states = np.zeros((len(excerpts), 0, 2))
    tier = Teacher(excerpts, styles, ngrams, ["es", "eu"]).distil("early", no_states)
    assert tier.probe is None
    assert tier.arrays["tier/early/ngrams.es"] == pytest.approx([0.5, 2], abs=0.05)
    assert tier.arrays["tier/early/ngrams.eu"] == pytest.approx([0.5, 3], abs=0.05)
