"""Reads a profile's files. Anyone may have written them, and a link may lead anywhere."""

import stat
from collections.abc import Iterator
from pathlib import Path

from safetensors import SafetensorError, safe_open

from telescope.errors import UserError

MOST_BYTES = 256 * 2**20  # of a file that is read whole
_CHUNK_BYTES = 2**20


def regular_size(file: Path) -> int:
    """Raises UserError unless it is a regular file, or a link to one."""
    try:
        status = file.stat()
    except OSError as error:
        raise UserError(
            f"Cannot read {file} ({error.strerror}), and the profile needs it. Restore it, or"
            " train again."
        ) from None
    if not stat.S_ISREG(status.st_mode):
        raise UserError(f"{file} is not a regular file. Put the profile's own file in its place.")
    return status.st_size


def chunks_of(file: Path) -> Iterator[bytes]:
    """No more than its stated size: some of the kernel's files state none, and never end."""
    unread = regular_size(file)
    try:
        with file.open("rb") as stream:
            while unread and (chunk := stream.read(min(unread, _CHUNK_BYTES))):
                unread -= len(chunk)
                yield chunk
    except OSError as error:
        raise UserError(f"Cannot read {file} ({error.strerror}).") from None


def read_whole(file: Path) -> bytes:
    if regular_size(file) > MOST_BYTES:
        raise UserError(f"{file} is over {MOST_BYTES // 2**20} MB, which no such file should be.")
    return b"".join(chunks_of(file))


def array_names(file: Path) -> list[str]:
    """Raises UserError unless the whole file is in the safetensors format."""
    regular_size(file)
    try:
        with safe_open(file, "numpy") as stored:
            return list(stored.keys())
    except (OSError, SafetensorError) as error:
        raise UserError(f"Cannot read {file} ({error}). Train the profile again.") from None
