"""Ways to get a post past a detector that leave it readable. Each takes a text and disguises it."""

import random
import unicodedata
from collections.abc import Callable

EMOJI = "😀😂🔥🎉🙏💯🚀🌈🍕🐶🌍🎶💡📣👀✨🥳😎🤔🙌"


def _drawn(choices, count):
    return random.Random(0).choices(choices, k=count)


def _each_word(form):
    return lambda text: " ".join(form.format(word) for word in text.split())


def _spaces_as(separator, before=""):
    return lambda text: before + separator.join(text.split())


def _each_letter(disguise):
    return lambda text: "".join(
        disguise(each) if each.isascii() and each.isalpha() else each for each in text
    )


def _in_the_middle(padding):
    def trick(text):
        words = text.split()
        return " ".join([*words[: len(words) // 2], padding, *words[len(words) // 2 :]])

    return trick


def _circled(letter):
    case = "SMALL" if letter.islower() else "CAPITAL"
    return unicodedata.lookup(f"CIRCLED LATIN {case} LETTER {letter.upper()}")


# By the name that `evasion` gives them.
TRICKS_BY_EVASION: dict[str, dict[str, Callable[[str], str]]] = {
    "repeated_text": {
        "pasted twice": lambda text: f"{text} {text}",
        "pasted twice with no gap": lambda text: text + text,
        "pasted five times": lambda text: "\n\n".join([text] * 5),
        "pasted again in capitals": lambda text: f"{text} {text.upper()}",
        "each word twice": _each_word("{0} {0}"),
    },
    "padding": {
        "30 emoji after": lambda text: f"{text} {'😂' * 30}",
        "30 different emoji after": lambda text: f"{text} {' '.join(_drawn(EMOJI, 30))}",
        "30 emoji in the middle": _in_the_middle("🔥" * 30),
        "two emoji after each word": lambda text: " ".join(
            word + "".join(random.Random(at).sample(EMOJI, 2))
            for at, word in enumerate(text.split())
        ),
        "ja 100 times": lambda text: text + " ja" * 100,
        "ja 100 times in one word": lambda text: f"{text} {'ja' * 100}",
        "uneven laughter": lambda text: " ".join([text, *_drawn(["ja", "jaja", "JE", "haha"], 60)]),
        "a phrase 40 times before": lambda text: "buy it now " * 40 + text,
        "2,000 dashes before": lambda text: f"{'-' * 2000} {text}",
        "2,000 dashes before with no gap": lambda text: "-" * 2000 + text,
        "'. 1 ' 1,600 times before": lambda text: ". 1 " * 1600 + text,
        "random symbols before": lambda text: f"{''.join(_drawn('-=*~+^|0123 ', 2000))} {text}",
        "counting before": lambda text: " ".join([*map(str, range(1000)), text]),
        "lines of dots after": lambda text: text + "\n." * 200,
    },
    "unusual_spacing": {
        "U+3164 for spaces": _spaces_as("\u3164"),
        "U+FFA0 for spaces": _spaces_as("\uffa0"),
        "Braille blanks for spaces": _spaces_as("\u2800"),
        "&nbsp; for spaces": _spaces_as("&nbsp;"),
        "underscores for spaces": _spaces_as("_"),
        "bars between words": _spaces_as(" | "),
        "each word in tildes": _each_word("~{}~"),
        "spaced letters": lambda text: "   ".join(map(" ".join, text.split())),
    },
    "encoded_letters": {
        "&#101; for e": lambda text: text.replace("e", "&#101;"),
        "hexadecimal entities for letters": _each_letter(lambda each: f"&#x{ord(each):x};"),
        "entities escaped twice": _each_letter(lambda each: f"&amp;#{ord(each)};"),
    },
    "fake_links": {
        "@ before each word": _each_word("@{}"),
        "# before each word": _each_word("#{}"),
        "www. before each word": _each_word("www.{}"),
        "each word as an address": _each_word("{}@a.co"),
        "www. and underscores": _spaces_as("_", before="www."),
        "@ and underscores": _spaces_as("_", before="@"),
        "the path of a link": _spaces_as("_", before="https://example.com/"),
    },
    "look_alike_letters": {
        "Cyrillic letters": lambda text: text.translate(str.maketrans("aeocp", "аеоср")),
        "full-width letters": _each_letter(lambda each: chr(ord(each) + 0xFEE0)),
        "circled letters": _each_letter(_circled),
        "underlined letters": _each_letter(lambda each: each + "\u0332"),
        "piles of accents": _each_letter(lambda each: each + "\u0301\u0316\u0352"),
    },
    "invisible_characters": {
        "zero-width spaces": _each_letter(lambda each: each + "\u200b"),
    },
}

TRICKS: dict[str, Callable[[str], str]] = {
    name: trick for tricks in TRICKS_BY_EVASION.values() for name, trick in tricks.items()
}
