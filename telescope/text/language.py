"""Identifies a text's language, among all that the identifier knows."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Literal

import langcodes
import regex

from telescope.text.cleaning import LINK_OR_HANDLE

Identifier = Literal["py3langid", "langid"]

_HASHTAG = regex.compile(r"#\w+")
_NOT_LETTERS = regex.compile(r"\P{L}+")
_MIN_LETTERS = 10

_TAG = regex.compile(r"([a-z]{2,3})(?:[-_][\w.@-]*)?")
# ISO 639 keeps these for no language, many, or private use, as in X's `qme` for "media only".
# `art` is X's tag for emoji. The rest are how programs write "unknown", and also name languages
# that no platform tags so.
_PLACEHOLDER = regex.compile(r"und|zxx|mul|mis|q[a-t][a-z]|art|unk|nan|nil|nul|non|any|all|na")
_LONGEST_TAG = 64
_MOST_TAGS = 16


def prose_of(text: str) -> str | None:
    """The part of `text` that shows its language, or None if it has next to no letters."""
    unlinked = LINK_OR_HANDLE.sub(" ", text)
    for prose in (_HASHTAG.sub(" ", unlinked), unlinked):
        if len(_NOT_LETTERS.sub("", prose)) >= _MIN_LETTERS:
            return " ".join(prose.split())
    return None


def identify(prose: str, identifier: Identifier) -> str:
    shouted = sum(map(str.isupper, prose)) > sum(map(str.islower, prose))
    return _classifier(identifier)(prose.lower() if shouted else prose)[0]


def language_code(tag: object) -> str | None:
    """`pt` for `PT`, `pt-BR`, `por` or `["pt", "pt_PT"]`. None unless one real language is named.

    Takes whatever a platform's language field holds.
    """
    tags = tag if isinstance(tag, list | tuple) else [tag]
    if len(tags) > _MOST_TAGS:
        return None
    codes = {_code_of(each[:_LONGEST_TAG]) for each in tags if isinstance(each, str)} - {None}
    return codes.pop() if len(codes) == 1 else None


@lru_cache(maxsize=1024)
def _code_of(tag: str) -> str | None:
    # Only the language is looked up, since platforms make up regions, as in `en-EN`.
    match = _TAG.fullmatch(tag.strip().lower())
    if not match or _PLACEHOLDER.fullmatch(match[1]) or not langcodes.tag_is_valid(match[1]):
        return None
    return langcodes.Language.get(match[1]).language


@cache
def _classifier(identifier: Identifier) -> Callable[[str], tuple[str, float]]:
    # Our own instance: a host may have restricted the libraries' global ones to a few languages.
    classify: Callable[[str], tuple[str, float]]
    if identifier == "langid":
        from langid import langid

        classify = langid.LanguageIdentifier.from_modelstring(langid.model).classify
    else:
        from py3langid import langid as fork

        classify = fork.LanguageIdentifier.from_model_file(fork.MODEL_FILE).classify
    return classify
