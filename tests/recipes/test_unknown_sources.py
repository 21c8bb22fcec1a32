import numpy as np
import pytest

from recipes.unknown_sources import shift, shifted
from telescope.profiles.thresholds import Band, ThresholdTable


def test_shifted_thresholds_keep_their_rate_on_sources_that_score_lower():
    chance = np.random.default_rng(0)
    known, left_out, later = (chance.normal(mean, size=20_000) for mean in (0, -0.4, -0.4))
    band = Band(min_tokens=0, threshold=0, texts=len(known), human_scores=known.tolist())
    table = ThresholdTable(fingerprint="", objective="fpr", fpr=0.01, languages={"es": [band]})
    moved = shifted(table, shift(known, left_out))
    assert (later < table.at_fpr(0.01).band("es", 20).threshold).mean() > 0.02
    for fpr in (0.01, 0.05):
        rate = (later < moved.at_fpr(fpr).band("es", 20).threshold).mean()
        assert rate == pytest.approx(fpr, rel=0.25)


def test_sources_that_score_higher_loosen_nothing():
    known = np.random.default_rng(0).normal(size=2000)
    assert shift(known, known + 0.3) == 0
