"""Examples without their markup, for the commands that read texts and score none."""

from collections.abc import Iterable
from dataclasses import replace

from calibrate.data.examples import Example
from telescope.post import Markup
from telescope.text.markup import shown_text


def in_own_words(examples: Iterable[Example], markup: Markup) -> list[Example]:
    """Each text as its reader sees it, less quotations and code. That may leave it empty."""
    return [replace(each, text=shown_text(each.text, markup).own.text) for each in examples]
