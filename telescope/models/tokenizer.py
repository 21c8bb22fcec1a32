"""Loads a model's tokenizer, with the tokens that transformers gives.

transformers takes seconds to import, and rebuilds some tokenizers by rules of its own. Where those
rules are known here, the model's tokenizer.json is read directly.
"""

import json
from typing import Any

from tokenizers import Tokenizer

from telescope.errors import UserError
from telescope.models.checkpoint import stored_json
from telescope.models.loading import loading
from telescope.models.unigram import is_unigram, unigram_tokenizer
from telescope.profiles.spec import ModelSpec

Json = dict[str, Any]

_MODEL_TYPES = ("llama", "bert", "roberta", "xlm-roberta")  # transformers overrules no class here
_OVERRULING = {"add_bos_token", "add_eos_token", "auto_map", "fast_tokenizer_files"}
_BPE_OPTIONS = ("dropout", "unk_token", "byte_fallback", "ignore_merges", "end_of_word_suffix")
_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
_WORDS = {
    "type": "Sequence",
    "pretokenizers": [{"type": "WhitespaceSplit"}, {"type": "Metaspace", "replacement": "▁"}],
}


def load_tokenizer(spec: ModelSpec) -> Tokenizer:
    """It reads `<|endoftext|>` in a post as the text that it is, and cuts and pads nothing."""
    with loading(spec.model):
        config = stored_json(spec, "config.json")
        settings = stored_json(spec, "tokenizer_config.json")
        if not (stored := _as_transformers_builds_it(spec, config, settings)):
            tokenizer = _through_transformers(spec, config, settings)
        elif is_unigram(stored):
            tokenizer = unigram_tokenizer(stored)
        else:
            tokenizer = Tokenizer.from_str(json.dumps(stored))
    tokenizer.encode_special_tokens = True
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def _as_transformers_builds_it(spec: ModelSpec, config: Json, settings: Json) -> Json | None:
    """What tokenizer.json holds, changed as its class would change it. None if that is unknown."""
    if config.get("model_type") not in _MODEL_TYPES or settings.keys() & _OVERRULING:
        return None
    stored = stored_json(spec, "tokenizer.json")
    added = [*stored.get("added_tokens", []), *settings.get("added_tokens_decoder", {}).values()]
    if not stored or not all(token.get("special") for token in added):
        return None
    declared = settings.get("tokenizer_class") or config.get("tokenizer_class")
    kind = (declared or config["model_type"]).removesuffix("Fast")
    prefix_space, model = settings.get("add_prefix_space"), stored["model"]
    if kind in ("PreTrainedTokenizer", "TokenizersBackend") and prefix_space is None:
        return stored
    if kind == "GPT2Tokenizer" and not prefix_space and not any(map(model.get, _BPE_OPTIONS)):
        return stored | {"normalizer": None, "pre_tokenizer": _BYTE_LEVEL}
    if kind in ("XLMRobertaTokenizer", "xlm-roberta") and prefix_space is not False:
        is_usual = (stored["normalizer"] or {}).get("type") == "Precompiled"
        return stored | {"pre_tokenizer": _WORDS} if is_usual and stored["post_processor"] else None
    return None


def _through_transformers(spec: ModelSpec, config: Json, settings: Json) -> Tokenizer:
    import transformers

    # It would load any of its classes that is named here, and a model's class reads pickles.
    for name in filter(None, (each.get("tokenizer_class") for each in (settings, config))):
        named = getattr(transformers, name.removesuffix("Fast"), None)
        if named and not issubclass(named, transformers.PreTrainedTokenizerBase):
            raise UserError(f"{spec.model} names {name} as its tokenizer, which is none.")
    tokenizer: Tokenizer = transformers.AutoTokenizer.from_pretrained(
        spec.model, revision=spec.revision, trust_remote_code=False
    ).backend_tokenizer
    return tokenizer


def text_tokens(tokenizer: Tokenizer) -> dict[str, int]:
    """The vocabulary without its control tokens, which a post never becomes."""
    added = tokenizer.get_added_tokens_decoder()
    control = {number for number, token in added.items() if token.special}
    return {token: at for token, at in tokenizer.get_vocab().items() if at not in control}


def check_tokenizer_fits(spec: ModelSpec, tokenizer: Tokenizer, rows: int) -> None:
    """Else the first post with a token past the model's last row would stop the detector."""
    last = tokenizer.get_vocab_size() - 1
    # Listing a large vocabulary takes a while, and is needless if it is numbered with no gaps.
    plainly_fits = last < rows and tokenizer.id_to_token(last) is not None
    ids = [last] if plainly_fits else text_tokens(tokenizer).values()
    needed = 1 + max([*ids, *tokenizer.encode("").ids])
    if needed > rows:
        raise UserError(
            f"The tokenizer of {spec.model} has {needed:,} tokens, and the model only {rows:,}."
            " Use the tokenizer that the model was trained with."
        )
