"""Writes a result file whole, or not at all."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from telescope.errors import UserError


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Sequence[Path]) -> None:
    for output in outputs:
        if output.exists() and any(path.exists() and path.samefile(output) for path in inputs):
            raise UserError(f"{output} is an input, and would be overwritten. Write elsewhere.")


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
