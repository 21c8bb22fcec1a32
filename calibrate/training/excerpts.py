"""Cuts and varies texts alike for both labels, so that length and typing habits tell nothing."""

import math
import random
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import regex

from calibrate.data.cropping import cut_at_word
from calibrate.data.examples import Example
from calibrate.training.noise import with_noise
from calibrate.training.training_set import source_of
from telescope.text.accents import without_accents
from telescope.text.cleaning import Cleaning, clean

CLEANING: Cleaning = "standard-3"

_MAX_CHARACTERS = 10_000
_SHORTEST, _LONGEST_POST, _LONGEST = 80, 340, 700  # characters
_LONG_SHARE = 0.15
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
    source: str


def excerpts_of(rows: Sequence[Example], vary: bool, seed: int) -> list[Excerpt]:
    """A row that comes again is cut another way. Without `vary`, each gives its opening."""
    seen: Counter[str] = Counter()
    excerpts = []
    cleaned = cache(lambda text: clean(text, CLEANING, _MAX_CHARACTERS).text)
    for row in rows:
        if text := cleaned(row.text):
            seen[text] += 1
            cut = post_like(text, seed + 1000 * seen[text]) if vary else cut_at_word(text, _LONGEST)
            excerpts.append(Excerpt(cut, row.label == "human", row.language or "", source_of(row)))
    return excerpts


def crop(text: str, chance: random.Random) -> str:
    """Whole sentences, to about the length of a post. A cut end would mark the longer class."""
    longest = _LONGEST if chance.random() < _LONG_SHARE else _LONGEST_POST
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


def retyped(text: str, chance: random.Random) -> str:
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
        varied = without_accents(varied)
    if chance.random() < 0.07:
        varied += " " + "".join(chance.choices(_EMOJI, k=chance.choice((1, 1, 2))))
    if chance.random() < 0.05 and (tags := regex.findall(r"\p{L}{5,}", text)):
        varied += " #" + chance.choice(tags).capitalize()
    return varied.strip() or text


def balancing_weights(excerpts: Sequence[Excerpt]) -> list[float]:
    """So that the labels weigh the same in each language and length."""
    cells = [(each.language, bisect(_LENGTH_BINS, len(each.text))) for each in excerpts]
    labelled = [(cell, each.is_human) for cell, each in zip(cells, excerpts, strict=True)]
    totals, of_label = Counter(cells), Counter(labelled)
    return [min(_MAX_WEIGHT, totals[each[0]] / (2 * of_label[each])) for each in labelled]


def post_like(text: str, seed: int) -> str:
    """A clean text cut and retyped by a lot of its own, so that other rows never change it."""
    chance = random.Random(f"{seed}:{text}")
    return with_noise(retyped(crop(text, chance), chance), chance)
