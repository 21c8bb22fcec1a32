import numpy as np
import pytest
import torch
from peft import PeftModel
from transformers import AutoModel

from telescope.models.encoder import load_encoders
from telescope.models.runtime import Runtime
from telescope.profiles.profile import Profile
from tests.support.release import RELEASE
from tests.support.tiny_models import sample_texts

pytestmark = pytest.mark.slow

SPEC = Profile.load(RELEASE / "fused").spec.scorers[0].encoder
CPU = Runtime.choose("cpu", "float32")


def model_of(states, layers=SPEC.layers):
    spec = SPEC.model_copy(update={"states": states, "layers": layers})
    return load_encoders([spec], CPU)[spec]


def pooled(model, texts):
    return np.array(model.run([model.tokenise(text) for text in texts]))


@torch.no_grad()
def test_its_states_are_those_of_transformers_and_peft():
    plain = PeftModel.from_pretrained(AutoModel.from_pretrained(SPEC.model), SPEC.adapter)
    model, texts = model_of("float"), sample_texts()[:3]
    for text, found in zip(texts, pooled(model, texts), strict=True):
        ids = torch.tensor([model.tokenise(text)])
        states = plain(input_ids=ids, output_hidden_states=True).hidden_states[1:]
        expected = [*(each[0].mean(0) for each in states), states[-1][0].std(0, correction=0)]
        np.testing.assert_allclose(found, torch.stack(expected), atol=1e-4)


def test_in_8_bits_they_stay_close_and_do_not_depend_on_the_batch():
    model, texts = model_of("int8"), sample_texts()[:6]
    together = pooled(model, texts)
    assert 0 < np.abs(together - pooled(model_of("float"), texts)).mean() < 0.02
    alone = np.concatenate([pooled(model, [text]) for text in texts])
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_a_shallow_part_shares_the_weights_of_a_deep_one_and_reads_its_first_layers():
    specs = [SPEC.model_copy(update={"states": "int8", "layers": layers}) for layers in (2, 4)]
    shallow, deep = map(load_encoders(specs, CPU).get, specs)
    assert shallow.encoder is deep.encoder
    texts = sample_texts()[:2]
    np.testing.assert_array_equal(pooled(shallow, texts)[:, :2], pooled(deep, texts)[:, :2])
