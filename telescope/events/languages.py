"""The language that an event gives."""

import re
from collections.abc import Callable
from typing import Any

from telescope.errors import shown
from telescope.text.language import language_code

_TAG = re.compile(r"\s*([a-z]{2,3}([-_]\w+)*|unknown)?\s*", re.IGNORECASE)
_LONGEST = 64  # a poster may fill the field


def language_in(value: Any, warn: Callable[[str, str], None]) -> str | None:
    """None where the language is to be identified. A placeholder such as `und` draws no warning."""
    code = language_code(value)
    if code is None and isinstance(value, str) and not _TAG.fullmatch(value[:_LONGEST]):
        problem = "is not a language code such as es, so the language of such posts is identified"
        warn("language", f"{shown(value)} {problem}")
    return code
