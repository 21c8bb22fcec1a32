"""Reads a file of verdicts, and tells whether accounts can be judged by it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pydantic import ValidationError

from telescope.accounts.formats import Event, event_of
from telescope.cli.terminal import note, progress
from telescope.errors import UserError
from telescope.files import InputFile
from telescope.verdict import Label, Verdict

_LINES_BETWEEN_UPDATES = 10_000


def events_in(file: InputFile) -> Iterator[Event]:
    if not any(file.is_json_lines_with({"schema", key}) for key in ("label", "deleted", "reset")):
        raise UserError(
            f"{file.name} holds no verdicts. Make them with: telescope score POSTS"
            " --author-column NAME > verdicts.jsonl"
        )
    with progress("Reading", None if file.share_read is None else 1) as bar:
        for row in file.rows("schema"):
            try:
                yield event_of(row.values)
            except ValidationError as error:
                problem = error.errors()[0]
                file.reject(row, f"it is not a verdict ({problem['loc'][0]}: {problem['msg']})")
            if row.number % _LINES_BETWEEN_UPDATES == 0:
                bar.update(file.share_read)


@dataclass
class Contents:
    """What tells whether a file is fit to judge accounts by."""

    labels: Counter[Label] = field(default_factory=Counter)
    profiles: set[str] = field(default_factory=set)
    with_author: int = 0
    with_evidence: int = 0

    def counted(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Verdict):
                self.labels[event.label] += 1
                self.profiles.add(event.profile)
                self.with_author += bool(event.author)
                self.with_evidence += event.evidence is not None
            yield event

    def check(self, file: str, complete: bool) -> None:
        if not self.with_author:
            raise UserError(
                f"No verdict in {file} has an author. Score the posts with --author-column, or"
                " with TELESCOPE_AUTHOR_FIELD."
            )
        self.check_evidence(file, complete)
        if anonymous := self.labels.total() - self.with_author:
            note(f"Left out {anonymous:,} verdicts that have no author.")

    def check_evidence(self, file: str, complete: bool) -> None:
        if self.labels["machine"] and not self.labels["human"] and not complete:
            raise UserError(
                f"{file} holds only flagged verdicts, and judging an account needs them all. Use"
                " those of TELESCOPE_EVIDENCE_TOPIC, of `replay` or of `score`. If no verdict is"
                " missing, add --complete."
            )
        if not self.with_evidence and self.labels["human"]:
            raise UserError(
                f"No verdict in {file} has evidence. Score the posts again, with a profile that"
                " `telescope calibrate` wrote."
            )
