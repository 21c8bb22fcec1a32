"""A post."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from telescope.verdict import Source

Markup = Literal["auto", "plain", "html", "markdown", "bbcode"]

CLOCK_SKEW = timedelta(minutes=5)  # a time that is no further ahead is not in the future

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Post:
    """A text to judge. `language`, a code or a name, is a hint. The rest goes to the verdict."""

    text: str
    id: str | None = None
    language: str | Sequence[str] | None = None
    source: Source | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    author: str | None = None
    time: datetime | str | None = None  # ISO 8601. With no zone it is in UTC.
    numbered: bool = field(default=False, repr=False)  # `id` is only its place in a call


def replace_surrogates(text: str) -> str:
    """Half an emoji is legal in JSON and in a `str`, but not in UTF-8 or in a tokenizer."""
    return _SURROGATE.sub("\ufffd", text)
