"""A Unigram tokenizer whose words sentencepiece splits, in a third of the library's memory."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, groupby, pairwise
from typing import Any

from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]
from tokenizers import NormalizedString, PreTokenizedString, Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import PreTokenizer, Sequence


def is_unigram(stored: dict[str, Any]) -> bool:
    """Of the kind that sentencepiece trains. `stored` is what a tokenizer.json holds."""
    model = stored["model"]
    is_plain = model.get("unk_id") is not None and not model.get("byte_fallback")
    return bool(is_plain and stored["pre_tokenizer"])


def unigram_tokenizer(stored: dict[str, Any]) -> Tokenizer:
    """The library still normalises a text, finds its words, and numbers their pieces."""
    vocabulary = stored["model"]["vocab"]
    unknown = vocabulary[stored["model"]["unk_id"]][0]
    with ThreadPoolExecutor(1) as thread:  # sentencepiece builds its trie meanwhile
        model = thread.submit(SentencePieceProcessor, model_proto=_model_of(vocabulary, unknown))
        # Added tokens are control tokens here, which a text never becomes.
        empty = {"type": "WordLevel", "vocab": {}, "unk_token": unknown}
        tokenizer = Tokenizer.from_str(json.dumps(stored | {"model": empty, "added_tokens": []}))
        numbers = {piece: at for at, (piece, _) in enumerate(vocabulary)}
        tokenizer.model = WordLevel(numbers, unknown)
    pieces = PreTokenizer.custom(_Pieces(model.result(), unknown))
    tokenizer.pre_tokenizer = Sequence([tokenizer.pre_tokenizer, pieces])
    return tokenizer


def _model_of(vocabulary: list[tuple[str, float]], unknown: str) -> bytes:
    model = ModelProto()
    model.normalizer_spec.add_dummy_prefix = False
    model.normalizer_spec.remove_extra_whitespaces = False
    model.normalizer_spec.escape_whitespaces = False
    # As in the library, the name of the unknown token is a piece like any other.
    model.pieces.add(piece=f"{unknown} character", type=ModelProto.SentencePiece.UNKNOWN)
    for piece, score in vocabulary:
        model.pieces.add(piece=piece, score=score)
    return bytes(model.SerializeToString())


class _Pieces:
    def __init__(self, model: SentencePieceProcessor, unknown: str) -> None:
        self._model, self._unknown = model, unknown

    def pre_tokenize(self, text: PreTokenizedString) -> None:
        text.split(self._split)

    def _split(self, _place: int, word: NormalizedString) -> list[NormalizedString]:
        pieces = self._model.encode(letters := word.normalized, out_type=str)
        if len(pieces) == 1:
            return [word]
        if self._unknown in letters:
            pieces = self._with_unknown_runs_joined(pieces)
        ends = accumulate(map(len, _shortest_first(pieces)), initial=0)
        return [word[start:end] for start, end in pairwise(ends)]  # type: ignore[misc]

    def _with_unknown_runs_joined(self, pieces: list[str]) -> list[str]:
        joined: list[str] = []
        runs = groupby(pieces, lambda each: each == self._unknown or not self._model[each])
        for is_unknown, run in runs:
            joined += ["".join(run)] if is_unknown else run
        return joined


def _shortest_first(pieces: list[str]) -> list[str]:
    """`!!!` is as likely as `!` `!!` or as `!!` `!`. The library takes the first.

    sentencepiece adds in fewer bits, so that its rounding decides.
    """
    for at in range(1, len(pieces)):
        while at and len(pieces[at - 1]) > len(pieces[at]):
            first, second = pieces[at - 1], pieces[at]
            if first + second != second + first:
                break
            pieces[at - 1], pieces[at] = second, first
            at -= 1
    return pieces
