"""Cuts and varies texts alike for both labels, so that length and typing habits tell nothing."""

import math
import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from calibrate.data.cropping import cut_at_word
from calibrate.training.noise import with_noise, without_accents

_SHORTEST, _LONGEST = 90, 520  # characters
_LONGEST_POST = 340
_LENGTH_BINS = (100, 140, 200, 300)
_MAX_WEIGHT = 2.5

_SENTENCE_GAP = regex.compile(r"(?<=[.!?])\s+")
_DECORATION = regex.compile(
    r"\s*(?:#\w+|[\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f\u200d])"
)
_EMOJI = "😂😭🙏👏💪🔥😍👇😊🤔😅🎉👍🙄✨😡👉💜"


class Excerpt(NamedTuple):
    text: str
    is_human: bool
    language: str
    group: str


Edit = Callable[[str, random.Random], str]


def opening(text: str, _chance: random.Random) -> str:
    return cut_at_word(text, _LONGEST)


def crop(text: str, chance: random.Random, longest: int = _LONGEST) -> str:
    """Whole sentences, to about the length of a post. A cut end would mark the longer class."""
    wanted = math.exp(chance.uniform(math.log(_SHORTEST), math.log(longest)))
    sentences = _SENTENCE_GAP.split(text)
    start = chance.randrange(len(sentences)) if chance.random() < 0.5 else 0
    end, length = start, 0
    for sentence in sentences[start:]:
        if length >= _SHORTEST * 0.7 and length + len(sentence) > wanted:
            break
        end, length = end + 1, length + len(sentence) + 1
    while start and length < _SHORTEST * 0.7:
        start -= 1
        length += len(sentences[start]) + 1
    return cut_at_word(" ".join(sentences[start:end]), longest)


def vary(text: str, chance: random.Random) -> str:
    """As another person might have typed it, or another corpus stored it."""
    varied = _DECORATION.sub("", text) if chance.random() < 0.5 else text
    words = varied.split()
    if len(words) > 12 and chance.random() < 0.12:
        varied = " ".join(words[: chance.randrange(10, len(words))])
    if chance.random() < 0.2:
        varied = varied.rstrip(".")
    if chance.random() < 0.15:
        varied = varied.lower()
    if chance.random() < 0.04:
        varied = " ".join(regex.sub(r"[\p{P}--[#'·-]]", " ", varied, flags=regex.V1).split())
    if chance.random() < 0.04:
        varied = without_accents(varied, chance)
    if chance.random() < 0.07:
        varied += " " + "".join(chance.choices(_EMOJI, k=chance.choice((1, 1, 2))))
    if chance.random() < 0.05 and (tags := regex.findall(r"\p{L}{5,}", text)):
        varied += " #" + chance.choice(tags).capitalize()
    return varied.strip() or text


def balancing_weights(excerpts: Sequence[Excerpt], own: Sequence[float] = ()) -> list[float]:
    """Scales their `own` weights so that the labels weigh the same in each language and length."""
    own = own or [1.0] * len(excerpts)
    cells = [(each.language, bisect(_LENGTH_BINS, len(each.text))) for each in excerpts]
    totals: dict[tuple[str, int], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for cell, excerpt, weight in zip(cells, excerpts, own, strict=True):
        totals[cell][excerpt.is_human] += weight
    return [
        weight * min(_MAX_WEIGHT, sum(totals[cell]) / (2 * totals[cell][excerpt.is_human]))
        for cell, excerpt, weight in zip(cells, excerpts, own, strict=True)
    ]


def post_like(text: str, seed: int = 0) -> str:
    """A clean text cut and retyped by a lot of its own, so that other rows never change it."""
    chance = random.Random(f"{seed}:{text}")
    return with_noise(vary(crop(text, chance, _LONGEST_POST), chance), chance)
