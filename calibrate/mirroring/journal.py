"""The output file. An interrupted run reads it to learn which texts are done."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from calibrate.data.examples import Example
from telescope.errors import UserError
from telescope.text.sameness import text_key

KEPT = "kept"
_COUNTERPART = "counterpart"
_ROW_START = b'{"mirror": '


class Journal:
    """A human row follows its counterpart, so it marks both as complete.

    Its column `mirror` says `kept`, or why it has no counterpart.
    """

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        self._path = path
        self._mode = "w" if overwrite else "a"  # the old file stays until there is a row to write
        self._separator = ""  # an editor may have saved the last row without a line break
        self._done: set[str] = set()
        self.outcomes: Counter[str] = Counter()
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists() and not overwrite:
                os.truncate(path, self._read_complete_part())

    def holds(self, human: Example) -> bool:
        return text_key(human.text) in self._done

    def add(self, human: Example, outcome: str, counterpart: Example | None = None) -> None:
        rows = [(_COUNTERPART, counterpart)] if counterpart else []
        with self._writing(), self._path.open(self._mode, encoding="utf-8", newline="\n") as file:
            file.write(self._separator)
            for mark, example in (*rows, (outcome, human)):
                # First in the row, and over any column of that name.
                record = {"mirror": mark} | example.to_record() | {"mirror": mark}
                file.write(json.dumps(record, ensure_ascii=False) + "\n")
        self._mode, self._separator = "a", ""
        self._count(human.text, outcome)

    def _count(self, text: str, outcome: str) -> None:
        self._done.add(text_key(text))
        self.outcomes[outcome] += 1

    def _read_complete_part(self) -> int:
        """Its size in bytes. After it, an interruption leaves one counterpart and a cut row."""
        complete, lone_counterparts = 0, 0
        with self._path.open("rb") as file:
            for line in filter(bytes.strip, file):
                try:
                    row = json.loads(line)
                    if row["mirror"] == _COUNTERPART:
                        lone_counterparts += 1
                        continue
                    self._count(row["text"], row["mirror"])
                except (ValueError, LookupError, TypeError, AttributeError):
                    if line.endswith(b"\n") or not _ROW_START.startswith(line[: len(_ROW_START)]):
                        raise self._not_its_own() from None
                else:
                    complete, lone_counterparts = file.tell(), 0
                    self._separator = "" if line.endswith(b"\n") else "\n"
        if lone_counterparts > 1:
            raise self._not_its_own()
        return complete

    def _not_its_own(self) -> UserError:
        return UserError(
            f"{self._path} is not as `mirror` wrote it. Give another --out, or --overwrite."
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(f"Cannot write {self._path}: {error.strerror}. Check --out.") from None
