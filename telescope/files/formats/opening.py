"""Opens a file or a pipe, decompresses it, and gives its text."""

import io
import os
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from xopen import xopen

from telescope.errors import UserError
from telescope.events.decoding import MAX_RECORD_BYTES
from telescope.files.formats.allowance import Allowance

_CHUNK_BYTES = 2**16


class Line(NamedTuple):
    """`text` keeps its line break. Of a line that is too long, it is only the start."""

    number: int
    text: str
    too_long: bool = False

    @property
    def problem(self) -> str | None:
        return f"it is longer than {MAX_RECORD_BYTES} characters" if self.too_long else None


class Parsed(NamedTuple):
    """What starts on a line: a row's values, or the problem with it, or both if it is doubtful."""

    line: int
    values: dict[str, Any] | None
    problem: str | None = None


class _CountedFile(io.FileIO):
    bytes_read = 0

    def readinto(self, buffer: Any) -> int | None:
        self.bytes_read += (count := super().readinto(buffer)) or 0
        return count


class _Metered(io.RawIOBase):
    def __init__(self, stream: Any, meter: Callable[[bytes], None]) -> None:
        self._stream, self._meter = stream, meter

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._meter(chunk := self._stream.read1(len(buffer)))
        buffer[: len(chunk)] = chunk
        return len(chunk)


class OpenFile:
    """`size` is 0 for a pipe."""

    def __init__(self, path: Path | None, name: str) -> None:
        self.name = name
        with self._reading():
            # A handle of our own on standard input: at exit, Python waits for the lock of its own.
            self._handle = os.open(path, os.O_RDONLY) if path else os.dup(sys.stdin.fileno())
            weakref.finalize(self, os.close, self._handle)
            # This stream has no name, so xopen goes by its first bytes and not by a suffix.
            self._file = file = _CountedFile(self._handle, closefd=False)
            self._raw = io.BufferedReader(file)
            self.size = os.fstat(self._handle).st_size if self._raw.seekable() else 0
            self._data = xopen(self._raw, "rb", threads=0)
            self.magic: bytes = self._data.peek(4)[:4]  # type: ignore[attr-defined]
        self.allowance = Allowance(name, lambda: file.bytes_read)

    @property
    def packed_bytes(self) -> int:
        """Those that were read so far."""
        return self._file.bytes_read

    @property
    def share_read(self) -> float | None:
        return os.lseek(self._handle, 0, os.SEEK_CUR) / self.size if self.size else None

    @contextmanager
    def whole(self) -> Iterator[IO[bytes]]:
        """For a format that is not read from start to end."""
        if self.size and self._data is self._raw:
            self._file.bytes_read = self.size
            yield self._file
            return
        with TemporaryFile() as copy:
            for chunk in self._chunks():
                self.allowance.spend("bytes", len(chunk))
                copy.write(chunk)
            copy.flush()
            yield copy

    def pieces(self, encoding: str) -> Iterator[str]:
        """Its lines, of which a very long one comes in several pieces."""
        with self._reading():
            data = self._data if self._data is self._raw else self.metered(self._data)
            text, lines = io.TextIOWrapper(data, encoding), 0
            try:
                for piece in iter(partial(text.readline, MAX_RECORD_BYTES), ""):
                    lines += piece.endswith("\n")
                    yield piece.removeprefix("\ufeff")  # files that were joined have several
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    lines += error.object.count(b"\n", 0, error.start)
                raise UserError(
                    f"Line {lines + 1} of {self.name} is not {encoding} text. Name its encoding"
                    " with --encoding, such as cp1252 or utf-16 for Excel's exports. Unpack an"
                    " archive first."
                ) from None

    def metered(self, unpacked: IO[bytes]) -> IO[bytes]:
        """The same bytes, while the allowance lasts."""
        return io.BufferedReader(_Metered(unpacked, self.allowance.spend_on_text), _CHUNK_BYTES)

    def _chunks(self) -> Iterator[bytes]:
        with self._reading():
            yield from iter(partial(self._data.read, _CHUNK_BYTES), b"")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (UserError, ImportError, MemoryError):
            raise
        except Exception as error:  # each library has classes of its own for a damaged file
            if isinstance(error, OSError) and error.errno:
                problem = f"Cannot read {self.name}: {error.strerror}. Check the path."
                raise UserError(problem) from None
            cause = str(error).partition("\n")[0][:100]
            raise UserError(
                f"{self.name} is a cut or damaged gzip, zstd, bzip2 or xz file ({cause})."
            ) from None


def lines_of(pieces: Iterable[str], first_number: int = 1) -> Iterator[Line]:
    rest = iter(pieces)
    for number, piece in enumerate(rest, first_number):
        too_long, tail = False, piece
        while is_cut(tail):
            too_long, tail = True, next(rest, "")
        yield Line(number, piece, too_long)


def is_cut(piece: str) -> bool:
    """Whether its line goes on in the next piece."""
    return len(piece) >= MAX_RECORD_BYTES - 1 and not piece.endswith("\n")
