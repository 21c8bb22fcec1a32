import math

import numpy as np
import pytest

from telescope import UserError
from telescope.profiles.profile import Profile
from telescope.profiles.spec import CombinerSpec
from telescope.profiles.weights import save_weights
from telescope.scoring.combiners import Measured
from telescope.scoring.combiners.minimum import MinimumCombiner
from telescope.text.capitals import unshouted
from tests.support.release import RELEASE

WEIGHTS = {
    "test/style/encoder": [2, 1],
    "test/style/encoder.gl": [3, 0],
    "test/style/statistics": [1, 0],
    "test/ratio/statistics": [10, 0],
    "tier/early/ngrams": [1, 0],
    "slack/early": [1.5],
    "tail_scale": [0.25],
}


@pytest.fixture
def combiner(tmp_path):
    return combiner_of(WEIGHTS, tmp_path)


def combiner_of(weights, folder):
    save_weights(weights, file := folder / "weights.safetensors")
    scorer = Profile.load(RELEASE / "fused").spec.scorers[0]
    spec = CombinerSpec(kind="minimum", weights=str(file))
    return MinimumCombiner(scorer.model_copy(update={"combiner": spec}))


def segment(ratio, logit, language="es"):
    parts = {
        "statistics": {"binoculars": ratio},
        "encoder": {"logit": logit},
        "ngrams": {"logit": 7},
    }
    return Measured(language, parts)


def test_the_lowest_test_gives_the_score_and_its_shares(combiner):
    assert combiner.score(segment(1, -3)) == (-4, {"statistics": 1, "encoder": -5})
    assert combiner.score(segment(-1, 3)) == (-10, {"statistics": -10, "encoder": 0})
    assert combiner.score(segment(1, -3, "gl"))[0] == -8
    assert math.isnan(combiner.score(segment(1, np.nan))[0])


@pytest.mark.parametrize("name", ["test/new/encoder.es", "tier/early/encoder.es"])
def test_a_language_that_a_sum_was_not_fitted_for_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="language 'en'"):
        combiner_of(WEIGHTS | {name: [1, 0]}, tmp_path)


def test_only_the_cascade_reads_an_early_part_and_no_tier_reads_the_pair(combiner):
    assert combiner.parts == ["statistics", "encoder"]
    found = [(tier.parts, tier.score(segment(-1, 3)), tier.slack) for tier in combiner.tiers]
    assert found == [(["ngrams"], 7, 1.5), (["encoder"], 7, 0)]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("¡VAYA DÍA! ¿QUÉ PASÓ? NADA.", "¡Vaya día! ¿Qué pasó? Nada."),
        ("WhAt A dAy", "What a day"),
        ("The BBC and the NHS said so in London.", "The BBC and the NHS said so in London."),
    ],
)
def test_a_probe_reads_shouted_text_in_small_letters(typed, read):
    assert unshouted(typed) == read


@pytest.mark.parametrize("logit", [-3, -0.5, 0, 2])
def test_a_tier_gives_the_score_to_expect_once_the_pair_has_read(tmp_path, logit):
    [_, tier] = combiner_of(WEIGHTS | {"unread": [0.5, 2]}, tmp_path).tiers
    unread = np.random.default_rng(0).normal(0.5, 2, 200_000)
    expected = np.minimum(2 * logit + 1, unread).mean()
    assert tier.score(segment(0, logit)) == pytest.approx(expected, abs=0.02)
