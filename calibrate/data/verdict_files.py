"""Reads what `score`, `replay` and the output topic wrote."""

from collections.abc import Iterator

from pydantic import ValidationError

from telescope.cli.terminal import note
from telescope.files import InputFile, Row
from telescope.verdict import Source, Verdict


def holds_verdicts(file: InputFile) -> bool:
    return file.is_json_lines_with({"schema", "label", "profile"})


def read_verdicts(file: InputFile) -> Iterator[tuple[Row, Verdict]]:
    """Each verdict once, though delivery at least once may have written it twice."""
    seen: set[tuple[str, Source]] = set()
    repeats = 0
    for row in file.rows("label"):
        try:
            verdict = Verdict.model_validate(row.values)
        except ValidationError as error:
            problem = error.errors()[0]
            file.reject(row, f"it is not a verdict ({problem['loc'][0]}: {problem['msg']})")
            continue
        if verdict.source:
            if (verdict.profile, verdict.source) in seen:
                repeats += 1
                continue
            seen.add((verdict.profile, verdict.source))
        yield row, verdict
    if repeats:
        note(f"Left out {repeats:,} repeats of a verdict in {file.name}.")
