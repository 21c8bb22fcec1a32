import random

import pytest
import torch
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from calibrate.training.encoder import EncoderTuning, tune_encoder
from calibrate.training.excerpts import Excerpt
from calibrate.training.low_rank import save_as_lora
from calibrate.training.masking import masker
from calibrate.training.run import TrainingRun
from telescope.models.lora import Lora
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

    def tune(*readings, top_layers=1, kept_layers=2):
        tuning = EncoderTuning(2, top_layers, kept_layers, rank=64, learning_rate=0.01)
        return tune_encoder(base, readings, tuning, run)

    return tune


def changes(spec):
    lora = Lora.read(spec.adapter)
    return {name: lora.scale * up @ down for name, (down, up) in lora.factors.items()}


def test_only_the_top_layers_change(tuned):
    found = changes(tuned(excerpts(96, 0)))
    assert len(found) == 6
    assert all(".layer.1." in name and change.abs().max() > 0 for name, change in found.items())


def test_the_layers_that_are_not_kept_leave_the_adapter(tuned):
    whole, cut = (tuned(excerpts(96, 0), top_layers=2, kept_layers=kept) for kept in (2, 1))
    lowest = {name: change for name, change in changes(whole).items() if ".layer.0." in name}
    assert (cut.layers, len(lowest)) == (1, 6)
    torch.testing.assert_close(changes(cut), lowest)


def test_readings_start_alike_and_are_averaged(tuned):
    readings = excerpts(96, 0), excerpts(32, 1)
    first, second = (changes(tuned(each)) for each in readings)
    means = {name: (first[name] + second[name]) / 2 for name in first}
    torch.testing.assert_close(changes(tuned(*readings)), means, atol=1e-3, rtol=0)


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
