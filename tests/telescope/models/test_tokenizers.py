"""The tokenizers that are read without transformers give the tokens that it gives."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from telescope.models import tokenizer as tokenizers
from telescope.models.checkpoint import model_file
from telescope.models.tokenizer import load_tokenizer
from telescope.profiles.profile import Profile
from telescope.profiles.spec import ModelSpec
from tests.support.tiny_models import data_rows, sample_texts, write_model

AWKWARD = [
    *["", " ", "\n", "  ", "\t", "\u00a0", "\u200b", "\u0301", "▁", "ﬁ", "½", "😀", "𓀀𓀁", "\x00"],
    *["<s>", "</s>", "<unk>", "<mask>", "<|endoftext|>", "<|im_start|>", "2024", " 1,5", "'s"],
    *[
        "l·l",
        "привет",
        "日本語",
        "jajaja",
        "a" * 40,
        ".....",
        "!!!!!!!!!",
        "™\ufe0f",
        "e\u0301\u0302",
    ],
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=6), max_size=12).map("".join)


def assert_agree(spec, examples=400):
    from transformers import AutoTokenizer

    ours = load_tokenizer(spec)
    theirs = AutoTokenizer.from_pretrained(spec.model, revision=spec.revision).backend_tokenizer
    theirs.encode_special_tokens = True

    def check(text):
        found, expected = ours.encode(text), theirs.encode(text)
        assert (found.ids, found.offsets) == (expected.ids, expected.offsets)

    for text in [*sample_texts(), *(row["text"] for row in data_rows("hard-posts.jsonl"))]:
        check(text)
    settings(max_examples=examples)(given(TEXTS)(check))()


@pytest.mark.models
@pytest.mark.parametrize("role", ["pairs", "encoders"])
def test_a_real_model_is_known_by_its_files_and_not_by_its_name(tmp_path, monkeypatch, role):
    monkeypatch.delattr(tokenizers, "_through_transformers")
    scorer = Profile.load("default").spec.scorers[0]
    spec = scorer.pairs[0].observer if role == "pairs" else scorer.encoders[0]
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).symlink_to(model_file(spec, name))
    assert_agree(ModelSpec(model=str(tmp_path)))


@pytest.mark.slow
@pytest.mark.parametrize(
    "declared",
    [
        {},
        {"tokenizer_class": "GPT2TokenizerFast"},
        {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True},
        {"add_bos_token": True, "bos_token": "<|endoftext|>"},
        {"added_tokens_decoder": {"1500": {"content": "jajaja", "special": False}}},
    ],
)
def test_what_a_tokenizer_declares_has_its_effect(tmp_path, declared):
    file = write_model(tmp_path) / "tokenizer_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | declared))
    assert_agree(ModelSpec(model=str(tmp_path)), examples=40)
