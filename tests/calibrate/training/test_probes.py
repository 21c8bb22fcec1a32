import numpy as np
import pytest
from sklearn.linear_model import Ridge

from calibrate.training.probes import fit_probe, ridge


def test_ridge_is_the_librarys_on_standardised_features():
    chance = np.random.default_rng(0)
    features = chance.normal(3, [1, 10, 0.1], (200, 3)).astype(np.float32)
    targets, weights = features @ [1, 0.2, 5] + chance.normal(size=200), chance.uniform(1, 3, 200)
    standard = features / features.std(axis=0)
    expected = Ridge(alpha=0.3 * weights.sum()).fit(standard, targets, weights).predict(standard)
    fitted = ridge(features, targets, weights, 0.3)
    assert features @ fitted[:-1] + fitted[-1] == pytest.approx(expected, abs=1e-3)


def test_a_probe_leaves_alone_the_cue_that_noise_moves():
    chance = np.random.default_rng(0)
    is_human = np.arange(400) % 2 == 0
    states = (chance.normal(size=(400, 3, 2)) + is_human[:, None, None]).astype(np.float32)
    shifts = np.float32([[[0, 2]] * 3] * 50)
    lower, (steady, moved), deviation = fit_probe(states, is_human, [1] * 400, shifts)[:-1].reshape(
        3, 2
    )
    assert steady > 5 * moved > 0
    assert not lower.any()
    assert not deviation.any()
