"""The language that a row gives: a code, or a name as people type it in a spreadsheet."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from telescope.errors import shown
from telescope.text.language import language_code

_NAMES = {
    "ca": "cat catalan català catalán",
    "en": "eng english inglés",
    "es": "spa spanish español castellano",
    "eu": "eus baq basque euskara euskera",
    "gl": "glg galician galego gallego",
    "pt": "por portuguese português portugués",
}
_CODE_OF_NAME = {name: code for code, names in _NAMES.items() for name in names.split()}
_LONGEST = 64  # a poster may fill the field, and normalising some long texts takes quadratic time
_TAG = re.compile(r"([a-z]{2,3}([-_]\w+)*|unknown)?")


def language_in(value: Any, warn: Callable[[str, str], None]) -> str | None:
    """None where the language is to be identified. A placeholder such as `und` draws no warning."""
    if not isinstance(value, str):
        return language_code(value)
    name = unicodedata.normalize("NFKC", value[:_LONGEST]).casefold().strip()
    code = _CODE_OF_NAME.get(name) or language_code(name)
    if code is None and not _TAG.fullmatch(name):
        problem = "is not a language code such as es, so the language of such posts is identified"
        warn("language", f"{shown(value)} {problem}")
    return code
