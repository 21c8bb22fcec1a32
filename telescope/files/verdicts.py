"""Streams a file of verdicts: what `score`, `replay` and the output topic wrote."""

from array import array
from collections import defaultdict
from collections.abc import Container, Iterator

from pydantic import ValidationError

from telescope.files.input_file import InputFile
from telescope.files.rows import Row
from telescope.text.printable import note
from telescope.verdict import Deletion, Verdict

_NONE = -1


def holds_verdicts(file: InputFile) -> bool:
    """Whether a verdict or a deletion is near the top. The file can still be read whole."""
    kinds = [{"schema", "label", "profile"}, {"schema", "id", "deleted"}]
    return any(file.is_json_lines_with(keys) for keys in kinds)


def verdicts_and_deletions(file: InputFile) -> Iterator[tuple[Row, Verdict | Deletion]]:
    """Passes over the resets of accounts. Any other line is reported and counted by `file`."""
    for row in file.rows("schema"):
        if "reset" in row.values:
            continue
        kind = Deletion if row.values.get("deleted") is True else Verdict
        try:
            line = kind.model_validate(row.values)
        except ValidationError as error:
            problem = error.errors()[0]
            file.reject(row, f"it is not a verdict ({problem['loc'][0]}: {problem['msg']})")
        else:
            yield row, line


class VerdictReader:
    """Yields each verdict once, though at-least-once delivery may have written it twice.

    A deletion withdraws the earlier verdicts of its post, as on a compacted topic. Those have been
    yielded by then, so at the end `stands` has a 1 or a 0 for each verdict, in order.
    The verdicts of the posts in `keep` stand all the same.
    """

    def __init__(self, file: InputFile, keep: Container[str] = ()) -> None:
        self._file, self._keep = file, keep
        self.stands = bytearray()

    def __iter__(self) -> Iterator[tuple[Row, Verdict]]:
        stands = self.stands
        # Verdicts are known by their number, so that a million of them take little memory.
        latest_of_post: dict[str, int] = {}
        previous_of_post = array("q")
        at_offset: dict[tuple[str, str, int], dict[int, int]] = defaultdict(dict)
        repeats = 0
        for row, line in verdicts_and_deletions(self._file):
            if isinstance(line, Deletion):
                number = _NONE if line.id in self._keep else latest_of_post.pop(line.id, _NONE)
                while number != _NONE:
                    stands[number] = False
                    number = previous_of_post[number]
                continue
            number = len(stands)
            if source := line.source:
                seen = at_offset[line.profile, source.topic, source.partition]
                if source.offset in seen and stands[seen[source.offset]]:
                    repeats += 1
                    continue
                seen[source.offset] = number
            previous_of_post.append(latest_of_post.get(line.id, _NONE))
            latest_of_post[line.id] = number
            stands.append(True)
            yield row, line
        if repeats:
            note(f"Left out {repeats:,} repeats of a verdict in {self._file.name}.")
        if withdrawn := stands.count(False):
            note(f"Left out {withdrawn:,} verdicts of deleted posts in {self._file.name}.")
