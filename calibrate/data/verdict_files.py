"""Whole verdicts from a small file. `telescope.files.verdicts` streams a large one."""

from collections.abc import Iterator

from telescope.files import InputFile, Row
from telescope.files.verdicts import holds_verdicts, standing_verdicts
from telescope.verdict import Verdict

__all__ = ["holds_verdicts", "read_verdicts"]


def read_verdicts(file: InputFile) -> Iterator[tuple[Row, Verdict]]:
    """Each verdict once, less those of deleted posts."""
    yield from standing_verdicts(file, lambda row, verdict: (row, verdict))
