"""Identifies a text's language, among all that the identifier knows."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, Literal, get_args

import langcodes
import langcodes.data_dicts
import regex

from telescope.text.cleaning import LINK_OR_HANDLE
from telescope.verdict import SummaryLanguage

Identifier = Literal["py3langid", "langid"]

_HASHTAG = regex.compile(r"#\w+")
_NOT_LETTERS = regex.compile(r"\P{L}+")
_MIN_LETTERS = 10
_NO_LANGUAGE = "zxx"
# Gaps in log-likelihood. Chance moves one by the root of a text's bytes.
_CLOSE_CALL = 2.0
_FOREIGN_PER_BYTE = 1.0  # a language that has no part in the text lies further behind

_TAG = regex.compile(r"([a-z]{2,3})(?:[-_][\w.@-]*)?")
# ISO 639 keeps these for no language, many, or private use, as in X's `qme` for "media only".
# `art` is X's tag for emoji. The rest are how programs write "unknown", and also name languages
# that no platform tags so.
_PLACEHOLDER = regex.compile(r"und|zxx|mul|mis|q[a-t][a-z]|art|unk|nan|nil|nul|non|any|all|na")
# In daily use, and not in Unicode's list.
_OTHER_NAMES = {"castellano": "es", "castella": "es", "valencia": "ca", "valenciano": "ca"}
_ACCENT = regex.compile(r"\p{Mn}")
_LONGEST_TAG = 64
_MOST_TAGS = 16
_NAMED_LANGUAGES = 5


def prose_of(text: str) -> str | None:
    """The part of `text` that shows its language, or None if it has next to no letters."""
    unlinked = LINK_OR_HANDLE.sub(" ", text)
    for prose in (_HASHTAG.sub(" ", unlinked), unlinked):
        if len(_NOT_LETTERS.sub("", prose)) >= _MIN_LETTERS:
            return " ".join(prose.split())
    return None


def identify(prose: str, identifier: Identifier, hint: str | None = None) -> str:
    """`hint` settles a close call, and never overrules a clear identification."""
    if sum(map(str.isupper, prose)) > sum(map(str.islower, prose)):
        prose = prose.lower()
    best: str = _classifier(identifier).classify(prose)[0]
    if hint is None or best in (hint, _NO_LANGUAGE):
        return hint or best

    ranked = _classifier(identifier).rank(prose)
    (_, top), (_, runner_up) = ranked[:2]
    size = len(prose.encode(errors="replace"))
    close = _CLOSE_CALL * math.sqrt(size)
    # A text that mixes languages has no clear winner, and leaves room for any that it holds.
    room = close if top - runner_up > close else max(close, _FOREIGN_PER_BYTE * size)
    return hint if top - dict(ranked).get(hint, runner_up) <= room else best


def is_known(language: str | None, identifier: Identifier) -> bool:
    return language in _classifier(identifier).nb_classes


def language_code(tag: object) -> str | None:
    """`pt` for `PT`, `pt-BR`, `por`, `Português` or `["pt", "pt_PT"]`.

    Takes whatever a language field holds. None unless one real language is named.
    """
    tags = tag if isinstance(tag, list | tuple) else [tag]
    if len(tags) > _MOST_TAGS:
        return None
    codes = {_code_of(each[:_LONGEST_TAG]) for each in tags if isinstance(each, str)} - {None}
    return codes.pop() if len(codes) == 1 else None


@lru_cache(maxsize=1024)
def language_name(code: str, reader: SummaryLanguage = "en") -> str:
    return langcodes.Language.make(code).language_name(reader)


def unsupported_advice(found: Mapping[str | None, int], supported: Iterable[str]) -> str:
    """For the posts that were `unsupported_language`, counted by their language."""
    commonest = Counter(found).most_common()
    named = [f"{language_name(code or 'und')} ({code}) {count:,}" for code, count in commonest]
    others = sum(count for _, count in commonest[_NAMED_LANGUAGES:])
    listed = ", ".join(named[:_NAMED_LANGUAGES] + ([f"others {others:,}"] if others else []))
    return (
        f"Posts in a language that the profile does not score: {listed}. It scores"
        f" {', '.join(sorted(supported))}. More texts or other thresholds cannot add a language:"
        " docs/languages.md tells how to train a profile for one."
    )


@lru_cache(maxsize=1024)
def _code_of(tag: str) -> str | None:
    tag = _folded(tag)
    # Only the language is looked up, since platforms make up regions, as in `en-EN`.
    match = _TAG.fullmatch(tag)
    if not match:
        return _codes_by_name().get(tag.partition("(")[0].strip()) if tag else None
    if _PLACEHOLDER.fullmatch(match[1]) or not langcodes.tag_is_valid(match[1]):
        return None
    return langcodes.Language.get(match[1]).language


@cache
def _codes_by_name() -> dict[str, str]:
    """The name of each language that has a two-letter code, in itself and in the six."""
    codes = [code for code in langcodes.data_dicts.LANGUAGE_ALPHA3 if len(code) == 2]
    return _OTHER_NAMES | {
        _folded(language.language_name(reader)): language.language or code
        for code in codes
        for language in [langcodes.Language.get(code)]
        for reader in (code, *get_args(SummaryLanguage))
    }


def _folded(name: str) -> str:
    """Without letter case or accents, which people leave out."""
    return str(_ACCENT.sub("", unicodedata.normalize("NFKD", name))).casefold().strip()


@cache
def _classifier(identifier: Identifier) -> Any:
    # Our own instance: a host may have restricted the libraries' global ones to a few languages.
    if identifier == "langid":
        from langid import langid

        return langid.LanguageIdentifier.from_modelstring(langid.model)
    from py3langid import langid as fork

    return fork.LanguageIdentifier.from_model_file(fork.MODEL_FILE)
