"""Standard error for progress and notes, and users' text made safe to show."""

import regex
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

stderr = Console(stderr=True, highlight=False, markup=False, emoji=False)

_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Zl}\p{Zp}]+")


def plain(text: str, style: str = "") -> Text:
    """`text` on one line, with no escape sequence or markup that a terminal would act on."""
    return Text(_UNPRINTABLE.sub(" ", text), style=style)


def note(message: str) -> None:
    """Tell the user something, on standard error."""
    stderr.print(plain(message), soft_wrap=True)


def progress_bar() -> Progress:
    """Shown only on a terminal."""
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=stderr,
        transient=True,
        redirect_stdout=False,
        disable=not stderr.is_terminal,
    )
