"""An encoder's tokenizer. XLM-RoBERTa's is a dictionary here: the library's trie takes 290 MB."""

import json
import math
from array import array
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path

from tokenizers import Tokenizer

from telescope.models.batch_model import TokenIds
from telescope.models.checkpoint import model_file
from telescope.models.loading import check_tokenizer_fits, load_config, load_tokenizer, loading
from telescope.profiles.spec import ModelSpec

# A test compares its tokens with those of transformers.
_XLM_ROBERTA = "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
_START, _END, _UNKNOWN = 0, 2, 3
_UNKNOWN_PENALTY = 10.0  # below the rarest piece, as in SentencePiece
_LONGEST_REMEMBERED_WORD = 24


def load_encoder_tokenizer(spec: ModelSpec, max_tokens: int) -> Callable[[str], TokenIds]:
    """A longer text is cut to `max_tokens`, and keeps its closing token."""
    if (spec.model, spec.revision) == _XLM_ROBERTA:
        with loading(spec.model):
            unigram = _Unigram(model_file(spec, "tokenizer.json"))
        return lambda text: (_START, *unigram.ids(text)[: max_tokens - 2], _END)
    tokenizer = load_tokenizer(spec)
    check_tokenizer_fits(spec, tokenizer, load_config(spec).vocab_size)
    tokenizer.enable_truncation(max_tokens)
    return lambda text: tuple(tokenizer.encode(text).ids)


class _Unigram:
    """The library still normalises a text and splits it into words."""

    def __init__(self, file: Path) -> None:
        stored = json.loads(file.read_bytes())
        vocabulary = stored["model"]["vocab"]
        ids = {piece: number for number, (piece, _) in enumerate(vocabulary)}
        scores = array("d", [score for _, score in vocabulary])
        scores.append(min(scores) - _UNKNOWN_PENALTY)
        self._split = partial(_likeliest_pieces, ids, scores, max(map(len, ids)))
        self._split_short = lru_cache(maxsize=20_000)(self._split)
        del vocabulary[_UNKNOWN + 1 :]
        self._library = Tokenizer.from_str(json.dumps(stored))

    def ids(self, text: str) -> list[int]:
        normalised = self._library.normalizer.normalize_str(text)
        found: list[int] = []
        for word, _ in self._library.pre_tokenizer.pre_tokenize_str(normalised):
            is_short = len(word) <= _LONGEST_REMEMBERED_WORD
            found += self._split_short(word) if is_short else self._split(word)
        return found


def _likeliest_pieces(
    ids: dict[str, int], scores: "array[float]", longest: int, word: str
) -> list[int]:
    """Viterbi's algorithm. The last of `scores` is that of an unknown character."""
    best = [0.0] + [-math.inf] * len(word)
    last_piece = [(0, 0)] * len(best)  # of the best split up to each place: its start and its id
    for start in range(len(word)):
        for end in range(start + 1, min(start + longest, len(word)) + 1):
            number = ids.get(word[start:end], -1 if end == start + 1 else None)
            if number is not None and (total := best[start] + scores[number]) > best[end]:
                best[end], last_piece[end] = total, (start, number)
    backwards, end = [], len(word)
    while end:
        end, number = last_piece[end]
        backwards.append(_UNKNOWN if number < 0 else number)
    found: list[int] = []
    for number, run in groupby(reversed(backwards)):
        found += [number] if number == _UNKNOWN else run  # unknown characters make one token
    return found
