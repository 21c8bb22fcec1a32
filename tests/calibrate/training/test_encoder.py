import random

import pytest
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from calibrate.training.encoder import EncoderTuning, Reading, tune_encoder
from calibrate.training.excerpts import Excerpt
from calibrate.training.low_rank import save_as_lora
from calibrate.training.masking import masker
from calibrate.training.run import TrainingRun
from telescope.models.lora import Lora
from telescope.profiles.adapter import CLASSIFIER_FILE
from telescope.profiles.spec import ModelSpec
from telescope.settings import Settings
from tests.support.tiny_models import sample_texts, write_model

pytestmark = pytest.mark.slow

WORDS = sorted({word for word in " ".join(sample_texts()).split() if word.isalpha()})


def excerpts(count, seed):
    chance = random.Random(seed)
    return [
        Excerpt(" ".join(chance.choices(WORDS[n % 2 :: 40], k=12)), n % 2 == 0, "es", "")
        for n in range(count)
    ]


@pytest.fixture
def tuned(tmp_path):
    base = ModelSpec(model=str(write_model(tmp_path / "encoder", "xlm-roberta")))
    run = TrainingRun.from_settings(Settings.load(), seed=0)
    return lambda *passes: tune_encoder(base, passes, EncoderTuning(2, top_layers=1, rank=8), run)


def changes(spec):
    lora = Lora.read(spec.adapter)
    return {name: lora.scale * up @ down for name, (down, up) in lora.factors.items()}


def test_only_the_top_layers_change(tuned):
    found = changes(tuned([Reading(excerpts(96, 0), 0.01, 0.2)]))
    assert len(found) == 6
    assert all(".layer.1." in name and change.abs().max() > 0 for name, change in found.items())


def test_a_later_pass_goes_on_from_the_earlier_one(tuned):
    first = [Reading(excerpts(96, 0), 0.01, 0.2)]
    before, after = tuned(first), tuned(first, [Reading(excerpts(32, 1), 0.0, 0.2)])
    assert after.adapter != before.adapter
    torch.testing.assert_close(changes(after), changes(before), atol=1e-3, rtol=0)
    classifiers = [load_file(f"{each.adapter}/{CLASSIFIER_FILE}") for each in (before, after)]
    torch.testing.assert_close(*classifiers, atol=2e-3, rtol=0)  # one step of its own


def test_the_readings_of_a_pass_start_alike_and_are_averaged(tuned):
    moving, still = Reading(excerpts(96, 0), 0.01, 0.2), Reading(excerpts(32, 1), 0.0, 0.2)
    halved = {name: change / 2 for name, change in changes(tuned([moving])).items()}
    torch.testing.assert_close(changes(tuned([moving, still])), halved, atol=1e-3, rtol=0)


def test_the_adapter_keeps_the_strongest_directions_of_a_change(tmp_path):
    torch.manual_seed(0)
    strong, weak = torch.randn(20, 2) @ torch.randn(2, 30), 1e-3 * torch.randn(20, 30)
    save_as_lora({"layer.0.dense": strong + weak}, rank=2, folder=tmp_path)
    merged = Lora.read(str(tmp_path)).merged("layer.0.dense", torch.zeros(20, 30))
    torch.testing.assert_close(merged, strong, atol=0.02, rtol=0)


def test_a_quarter_of_the_rare_tokens_are_masked_and_no_common_one():
    tokenizer = Tokenizer(WordLevel({"<mask>": 0}, unk_token="<mask>"))
    common, rare = tuple(range(1, 1501)), tuple(range(2000, 6000))
    masked = masker(tokenizer, [common, common, rare], seed=0)
    assert masked(common) == common
    assert masked(rare).count(0) == pytest.approx(1000, abs=100)
