import pytest
import torch
from safetensors.torch import load_file

from calibrate.training.encoder import EncoderTuning, tune_encoder
from calibrate.training.excerpts import Excerpt
from calibrate.training.run import AdapterShape, TrainingRun
from telescope.profiles.adapter import CLASSIFIER_FILE, WEIGHTS_FILE
from telescope.profiles.spec import ModelSpec
from telescope.settings import Settings
from tests.support.tiny_models import sample_texts, write_model

pytestmark = pytest.mark.slow


def tuned(base, seed, rate, top_layers=None):
    excerpts = [
        Excerpt(text[seed:], at % 2 == 0, "es", str(at)) for at, text in enumerate(sample_texts())
    ]
    tuning = EncoderTuning(2, AdapterShape(rank=2, alpha=4, top_layers=top_layers), rate)
    return tune_encoder(base, excerpts, tuning, TrainingRun.from_settings(Settings.load(), seed))


def weights(spec, file):
    return load_file(f"{spec.adapter}/{file}")


@pytest.fixture
def first(tmp_path):
    base = ModelSpec(model=str(write_model(tmp_path / "encoder", "xlm-roberta")))
    return tuned(base, seed=0, rate=0.02)


@pytest.mark.parametrize("file", [WEIGHTS_FILE, CLASSIFIER_FILE])
def test_further_tuning_starts_from_what_was_learned(first, file):
    second = tuned(first, seed=9, rate=0.0)
    assert second.adapter != first.adapter
    torch.testing.assert_close(weights(second, file), weights(first, file), atol=1e-4, rtol=1e-4)


def test_further_tuning_changes_only_the_top_layers(first):
    second = tuned(first, seed=9, rate=0.02, top_layers=1)
    before, after = weights(first, WEIGHTS_FILE), weights(second, WEIGHTS_FILE)
    changed = {name for name in before if not before[name].equal(after[name])}
    assert changed == {name for name in before if ".layer.1." in name}
    assert 0 < len(changed) < len(before)
