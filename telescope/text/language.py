"""Identifies a text's language, among all that the identifier knows."""

from collections.abc import Callable
from functools import cache
from typing import Literal

import regex

from telescope.text.cleaning import LINK_OR_HANDLE

Identifier = Literal["py3langid", "langid"]

_HASHTAG = regex.compile(r"#\w+")
_NOT_LETTERS = regex.compile(r"\P{L}+")
_MIN_LETTERS = 10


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


def language_code(tag: str | None) -> str | None:
    """`pt` for `PT`, `pt-BR` or `pt_BR`. None for a tag that names no language."""
    code = (tag or "").strip().lower().replace("_", "-").split("-")[0]
    return code if regex.fullmatch(r"[a-z]{2,3}", code) and code != "und" else None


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
