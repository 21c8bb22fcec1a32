"""Tells which posts paste one text, with small changes. It needs no model, so it comes first."""

import heapq
import re
from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

from telescope.text.cleaning import LINK_OR_HANDLE
from telescope.text.sameness import text_key

_WORD = re.compile(r"\w+")
_FEWEST_WORDS = 4  # anyone may write "Thanks a lot" unprompted
_CHARACTERS_READ = 2000
# Two texts that share half of their pairs of words nearly always share one of the lowest few.
_KEYS = 8
_SHARED_BY_THE_SHORTER = 0.5
_SHARED_BY_THE_LONGER = 0.25  # people add a line of their own to a petition


@dataclass(slots=True)
class _Original:
    number: int
    text: str
    last_seen: float


class Copies:
    """Gives each text a number, which its copies share until none has come for `span` seconds."""

    def __init__(self, span: float) -> None:
        self._span = span
        self._by_key: dict[int, _Original] = {}
        self._originals = 0

    def number_of(self, text: str, time: float) -> int | None:
        """Call it in the order of time. None: the text is too short to tell."""
        pairs = _word_pairs(text)
        if len(pairs) < _FEWEST_WORDS - 1:
            return None
        keys = heapq.nsmallest(_KEYS, pairs)
        candidates = {id(each): each for each in map(self._by_key.get, keys) if each}
        for original in candidates.values():
            if time - original.last_seen <= self._span and (
                original.text == text or _are_copies(pairs, _word_pairs(original.text))
            ):
                break
        else:
            original = _Original(self._originals, text, time)
            self._originals += 1
        original.last_seen = time
        self._by_key |= dict.fromkeys(keys, original)
        return original.number


def _word_pairs(text: str) -> set[int]:
    text = text[:_CHARACTERS_READ]
    if "@" in text or "/" in text:
        text = LINK_OR_HANDLE.sub("", text)
    words = _WORD.findall(text_key(text))
    return {crc32(f"{first} {second}".encode()) for first, second in pairwise(words)}


def _are_copies(one: set[int], other: set[int]) -> bool:
    shared, (shorter, longer) = len(one & other), sorted([len(one), len(other)])
    return shared >= _SHARED_BY_THE_SHORTER * shorter and shared >= _SHARED_BY_THE_LONGER * longer
