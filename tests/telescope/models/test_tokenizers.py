"""The tokenizers that are read without transformers give the tokens that it gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from telescope import UserError
from telescope.models.loading import load_tokenizer
from telescope.models.tokenizer import load_encoder_tokenizer
from telescope.profiles.profile import Profile
from telescope.profiles.spec import ModelSpec
from tests.support.tiny_models import data_rows, sample_texts, write_model

AWKWARD = [
    *["", " ", "\n", "  ", "\t", "\u00a0", "\u200b", "\u0301", "▁", "ﬁ", "½", "😀", "𓀀𓀁", "\x00"],
    *["<s>", "</s>", "<unk>", "<mask>", "<|endoftext|>", "<|im_start|>", "2024", " 1,5", "'s"],
    *["l·l", "привет", "日本語", "jajaja", "a" * 40, "....."],
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=6), max_size=12).map("".join)


def assert_agree(ours, theirs):
    for text in [*sample_texts(), *(row["text"] for row in data_rows("hard-posts.jsonl"))]:
        assert ours(text) == theirs(text)

    @settings(max_examples=400)
    @given(TEXTS)
    def on_awkward_texts(text):
        assert ours(text) == theirs(text)

    on_awkward_texts()


def through_transformers(spec):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(spec.model, revision=spec.revision).backend_tokenizer
    tokenizer.encode_special_tokens = True
    return tokenizer


@pytest.mark.models
@pytest.mark.parametrize("role", [0, 1])
def test_smollm2_gets_the_tokens_and_offsets_that_transformers_gives(role):
    spec = Profile.load("smollm2-135m").spec.scorers[0].causal_models[role]

    def encode_with(tokenizer):
        return lambda text: (tokenizer.encode(text).ids, tokenizer.encode(text).offsets)

    assert_agree(encode_with(load_tokenizer(spec)), encode_with(through_transformers(spec)))


@pytest.mark.models
def test_xlm_roberta_gets_the_tokens_that_transformers_gives():
    [spec, *_] = Profile.load("default").spec.scorers[0].encoders
    theirs = through_transformers(spec)
    theirs.enable_truncation(100)
    assert_agree(load_encoder_tokenizer(spec, 100), lambda text: tuple(theirs.encode(text).ids))


def test_any_other_encoder_is_cut_to_its_positions_and_must_have_a_row_for_each_token(tmp_path):
    fits = ModelSpec(model=str(write_model(tmp_path / "fits", "xlm-roberta")))
    assert len(load_encoder_tokenizer(fits, 7)(sample_texts()[0])) == 7
    small = ModelSpec(model=str(write_model(tmp_path / "small", "xlm-roberta", vocab_size=300)))
    with pytest.raises(UserError, match="tokens, and the model only 300"):
        load_encoder_tokenizer(small, 7)
