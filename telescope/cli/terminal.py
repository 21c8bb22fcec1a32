"""What commands show on standard error while they work."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from telescope.text.printable import note, printable

__all__ = ["ProgressBar", "loading_models", "note", "plain", "progress", "progress_bar", "stderr"]

stderr = Console(stderr=True, highlight=False, markup=False, emoji=False)

_SECONDS_BEFORE_ESTIMATE = 10
_SECONDS_BETWEEN_ESTIMATES = 300


def plain(text: str, style: str = "") -> Text:
    """`text` with no escape sequence or markup that a terminal would act on."""
    return Text(printable(text), style=style)


def progress_bar(counts: bool = True) -> Progress:
    """Shown only on a terminal."""
    return Progress(
        *Progress.get_default_columns(),
        *([MofNCompleteColumn()] if counts else []),
        TimeElapsedColumn(),
        console=stderr,
        transient=True,
        redirect_stdout=False,
        disable=not stderr.is_terminal,
    )


class ProgressBar:
    def __init__(self, bar: Progress, title: str, total: float | None, resumable: bool) -> None:
        self._bar, self._total, self._resumable = bar, total, resumable
        self._task = bar.add_task(title, total=total)
        self._done, self._started = 0.0, time.monotonic()
        self._estimate_at = self._started + _SECONDS_BEFORE_ESTIMATE

    def advance(self, amount: float) -> None:
        self.update(self._done + amount)

    def update(self, done: float | None, title: str | None = None) -> None:
        self._bar.update(self._task, completed=done, description=title)
        self._done, now = done or 0.0, time.monotonic()
        if self._resumable and now >= self._estimate_at and 0 < self._done < (self._total or 0):
            self._estimate_at = now + _SECONDS_BETWEEN_ESTIMATES
            seconds = (now - self._started) * ((self._total or 0) / self._done - 1)
            left = timedelta(seconds=round(seconds))
            note(f"About {left} to go. If you interrupt it, the same command goes on from there.")

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """For printing results, which the bar would be drawn over."""
        self._bar.stop()
        yield
        self._bar.start()


@contextmanager
def progress(title: str, total: float | None, *, resumable: bool = False) -> Iterator[ProgressBar]:
    """A bar on a terminal. Long `resumable` work also says how long is left, even in a log."""
    with progress_bar(counts=total not in (None, 1)) as bar:  # a total of 1 is for shares
        yield ProgressBar(bar, title, total, resumable)


@contextmanager
def loading_models(profile: str) -> Iterator[None]:
    """Loading takes many seconds, so a terminal shows that it goes on."""
    with stderr.status(plain(f"Loading the models of {profile}. A first run downloads them.")):
        yield
