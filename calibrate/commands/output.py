"""Writes a result file whole or not at all, and never over a user's work."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from telescope.errors import UserError


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Refuses what even --overwrite may not replace: an input, a folder or a device."""
    for output in filter(os.path.exists, outputs):
        if not output.is_file():
            raise UserError(f"{output} is a folder or a device. Name a file to write.")
        if any(path.exists() and path.samefile(output) for path in inputs):
            raise UserError(f"{output} is an input, and would be overwritten. Write elsewhere.")


def refuse_to_lose(path: Path, is_no_loss: Callable[[bytes], bool], most_bytes: int) -> None:
    """`is_no_loss` is shown the first `most_bytes` of a file that exists and is not empty."""
    if not path.is_file():
        return
    try:
        with path.open("rb") as file:
            start = file.read(most_bytes)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Choose another place.") from None
    if start and not is_no_loss(start):
        raise UserError(f"{path} holds something else. Write elsewhere, or give --overwrite.")


def write_file(path: Path, pieces: Iterable[str]) -> None:
    partial = path.parent / f".{path.name}.{os.getpid()}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
            file.writelines(pieces)
        partial.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    finally:
        with suppress(OSError):
            partial.unlink()
