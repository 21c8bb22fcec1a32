"""Edits that change how a text is typed, and not who wrote it. Training learns to ignore them."""

import random
import string

from telescope.text.accents import without_accents

_JUNK_SHARE, _SLIP_SHARE = 0.08, 0.08  # of the words


def with_accents_dropped(text: str, _chance: random.Random) -> str:
    return without_accents(text)


def with_junk_words(text: str, chance: random.Random) -> str:
    """Together at one end, or scattered."""
    words = text.split()
    end = chance.choice((0, None, len(text)))
    for _ in range(max(2, round(_JUNK_SHARE * len(words)))):
        junk = "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 7)))
        words.insert(chance.randint(0, len(words)) if end is None else end, junk)
    return " ".join(words)


def with_slips(text: str, chance: random.Random) -> str:
    """A letter dropped, doubled or swapped with the next, in some words."""
    words = text.split()
    long = [at for at, word in enumerate(words) if len(word) > 3]
    for at in chance.sample(long, min(len(long), max(1, round(_SLIP_SHARE * len(words))))):
        word, place = words[at], chance.randrange(1, len(words[at]) - 1)
        first, second = word[place], word[place + 1]
        slip = chance.choice((second, first + first + second, second + first))
        words[at] = word[:place] + slip + word[place + 2 :]
    return " ".join(words)


def with_noise(text: str, chance: random.Random) -> str:
    for edit, share in ((with_accents_dropped, 0.08), (with_junk_words, 0.1), (with_slips, 0.1)):
        if chance.random() < share:
            text = edit(text, chance)
    return text


def in_capitals(text: str, _chance: random.Random) -> str:
    return text.upper()


def noisy_copy(text: str, chance: random.Random) -> str:
    """Slips come most often, since they most make a generated text look like a person's."""
    edits = [with_slips, with_slips, with_junk_words, in_capitals]
    if without_accents(text) != text:
        edits += [with_accents_dropped, with_accents_dropped]
    return chance.choice(edits)(text, chance)
