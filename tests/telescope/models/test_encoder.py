import numpy as np
import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModel

from telescope import UserError
from telescope.models.encoder import load_encoders, sentence_encoder
from telescope.models.runtime import Runtime
from telescope.profiles.profile import Profile
from telescope.profiles.spec import EncoderSpec, ModelSpec
from tests.support.release import RELEASE
from tests.support.tiny_models import sample_texts, write_model

pytestmark = pytest.mark.slow

SPEC = Profile.load(RELEASE / "fused").spec.scorers[0].encoder
CPU = Runtime.choose("cpu", "float32")


def model_of(spec=SPEC, **changes):
    spec = spec.model_copy(update=changes)
    return load_encoders([spec], CPU)[spec]


def pooled(model, texts):
    return np.array(model.run([model.tokenise(text) for text in texts]))


@pytest.mark.parametrize(
    ("kind", "settings", "is_packed"),
    [
        ("xlm-roberta", {}, True),
        ("bert", {}, True),
        ("xlm-roberta", {"hidden_act": "relu"}, False),
        ("xlm-roberta", {"shard_size": "100KB"}, False),
        ("electra", {}, False),
    ],
)
@torch.no_grad()
def test_its_states_are_those_of_transformers_and_peft(tmp_path, kind, settings, is_packed):
    base, adapter = str(write_model(tmp_path / "base", kind, **settings)), str(tmp_path / "adapter")
    config = LoraConfig(r=2, init_lora_weights=False, target_modules=r".*layer.*(query|dense)")
    plain = get_peft_model(AutoModel.from_pretrained(base), config).eval()
    plain.save_pretrained(adapter)
    model = model_of(EncoderSpec(model=base, adapter=adapter, layers=3, states="float"))
    assert model.pads is not is_packed
    texts = sample_texts()[:3]
    for text, found in zip(texts, pooled(model, texts), strict=True):
        ids = torch.tensor([model.tokenise(text)])
        states = plain(input_ids=ids, output_hidden_states=True).hidden_states[1:4]
        expected = [*(each[0].mean(0) for each in states), states[-1][0].std(0, correction=0)]
        np.testing.assert_allclose(found, torch.stack(expected), atol=1e-4)


@torch.no_grad()
def test_a_sentence_is_the_mean_of_the_last_states_of_its_first_tokens(tmp_path):
    model = sentence_encoder(ModelSpec(model=str(write_model(tmp_path, "bert"))), CPU)
    text = " ".join(sample_texts())
    states = AutoModel.from_pretrained(tmp_path)(torch.tensor([model.tokenise(text)]))[0]
    assert states.shape[1] == 128
    np.testing.assert_allclose(pooled(model, [text])[0], states.mean(1), atol=1e-4)


def test_in_8_bits_they_stay_close_and_do_not_depend_on_the_batch():
    model, texts = model_of(states="int8"), sample_texts()[:6]
    together = pooled(model, texts)
    assert 0 < np.abs(together - pooled(model_of(states="float"), texts)).mean() < 0.02
    alone = np.concatenate([pooled(model, [text]) for text in texts])
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_a_shallow_part_shares_the_weights_of_a_deep_one_and_reads_its_first_layers():
    specs = [SPEC.model_copy(update={"states": "int8", "layers": layers}) for layers in (2, 4)]
    shallow, deep = map(load_encoders(specs, CPU).get, specs)
    assert shallow.layers is deep.layers
    texts = sample_texts()[:2]
    np.testing.assert_array_equal(pooled(shallow, texts)[:, :2], pooled(deep, texts)[:, :2])


def test_a_text_is_cut_to_the_positions_and_each_token_needs_a_row(tmp_path):
    short = write_model(tmp_path / "short", "xlm-roberta", max_position_embeddings=9)
    assert len(model_of(model=str(short)).tokenise(sample_texts()[0])) == 7
    small = write_model(tmp_path / "small", "xlm-roberta", vocab_size=300)
    with pytest.raises(UserError, match="tokens, and the model only 300"):
        model_of(model=str(small))
