"""The output file, which is also the record that an interrupted run goes on from."""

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

    def __init__(self, path: Path) -> None:
        self._path = path
        self._done: set[str] = set()
        self.outcomes: Counter[str] = Counter()
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                os.truncate(path, self._read_complete_part())

    def holds(self, human: Example) -> bool:
        return text_key(human.text) in self._done

    def add(self, human: Example, outcome: str, counterpart: Example | None = None) -> None:
        rows = [(_COUNTERPART, counterpart)] if counterpart else []
        with self._writing(), self._path.open("a", encoding="utf-8", newline="\n") as file:
            for mark, example in (*rows, (outcome, human)):
                # First in the row, and over any column of that name.
                record = {"mirror": mark} | example.to_record() | {"mirror": mark}
                file.write(json.dumps(record, ensure_ascii=False) + "\n")
        self._count(human.text, outcome)

    def _count(self, text: str, outcome: str) -> None:
        self._done.add(text_key(text))
        self.outcomes[outcome] += 1

    def _read_complete_part(self) -> int:
        """Its size in bytes."""
        complete = 0
        with self._path.open("rb") as file:
            try:
                for line in file:
                    if not line.endswith(b"\n") and _ROW_START.startswith(line[: len(_ROW_START)]):
                        break
                    if (row := json.loads(line))["mirror"] != _COUNTERPART:
                        self._count(row["text"], row["mirror"])
                        complete = file.tell()
            except (ValueError, LookupError, TypeError, AttributeError):
                raise UserError(
                    f"{self._path} holds something that `mirror` did not write. Give another --out."
                ) from None
        return complete

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(f"Cannot write {self._path}: {error.strerror}. Check --out.") from None
