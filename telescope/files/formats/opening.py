"""Opens a file or a pipe, decompresses it, and gives its text."""

import io
import os
import sys
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from xopen import xopen

from telescope.errors import UserError
from telescope.events.decoding import MAX_RECORD_BYTES
from telescope.files.rows import Line

_COMPRESSED = "gzip, zstd, bzip2 or xz file"


class OpenFile:
    """`size` is 0 for a pipe."""

    def __init__(self, path: Path | None, name: str) -> None:
        self._name = name
        with self.reading(_COMPRESSED):
            # A handle of our own on standard input: at exit, Python waits for the lock of its own.
            self._handle = os.open(path, os.O_RDONLY) if path else os.dup(sys.stdin.fileno())
            weakref.finalize(self, os.close, self._handle)
            # This stream has no name, so xopen goes by its first bytes and not by a suffix.
            self._raw = io.BufferedReader(io.FileIO(self._handle, closefd=False))
            self.size = os.fstat(self._handle).st_size if self._raw.seekable() else 0
            self._data = xopen(self._raw, "rb", threads=0)
            self.magic: bytes = self._data.peek(4)[:4]  # type: ignore[attr-defined]

    @property
    def share_read(self) -> float | None:
        return os.lseek(self._handle, 0, os.SEEK_CUR) / self.size if self.size else None

    def seekable(self) -> io.BufferedIOBase:
        return self._raw if self.size and self._data is self._raw else io.BytesIO(self._data.read())

    def pieces(self, encoding: str) -> Iterator[str]:
        """Its lines, of which a very long one comes in several pieces."""
        with self.reading(_COMPRESSED):
            text = io.TextIOWrapper(self._data, encoding, errors="surrogateescape")
            for piece in iter(partial(text.readline, MAX_RECORD_BYTES), ""):
                yield piece.removeprefix("\ufeff")

    @contextmanager
    def reading(self, kind: str) -> Iterator[None]:
        try:
            yield
        except (UserError, ImportError, MemoryError):
            raise
        except UnicodeError:
            raise UserError(f"{self._name} has another encoding. Check --encoding.") from None
        except Exception as error:  # each library has classes of its own for a damaged file
            if isinstance(error, OSError) and error.errno:
                problem = f"Cannot read {self._name}: {error.strerror}. Check the path."
                raise UserError(problem) from None
            cause = str(error).partition("\n")[0][:100]
            raise UserError(f"{self._name} is a cut or damaged {kind} ({cause}).") from None


def lines_of(pieces: Iterable[str]) -> Iterator[Line]:
    rest = iter(pieces)
    for number, piece in enumerate(rest, 1):
        too_long, tail = False, piece
        while len(tail) >= MAX_RECORD_BYTES - 1 and not tail.endswith("\n"):
            too_long, tail = True, next(rest, "")
        yield Line(number, piece, too_long)
