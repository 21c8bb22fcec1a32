"""One replay: takes the range through the forward pass, and prints a line for each post in it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from pydantic_core import to_json

from consumer.records.dead_letter import DeadLetter
from consumer.records.outcome import Reading
from consumer.records.record import place
from consumer.replay.later_events import Fate, LaterEvents
from consumer.replay.republisher import Republisher
from consumer.replay.topic_range import TopicRange
from consumer.runtime.host import DetectorHost, LoadDetector
from consumer.settings import ServiceSettings
from consumer.windows.forward_pass import ForwardPass
from consumer.windows.routing import evidence_in
from telescope.accounts import AccountReset
from telescope.cli.terminal import ProgressBar, loading_models, note, progress
from telescope.cli.verdict_table import summary
from telescope.events.reader import PassedOver
from telescope.post import Post
from telescope.verdict import Deletion, Label, Verdict

_COUNTED: dict[type, str] = {
    DeadLetter: "Bad records",
    type(None): "Tombstones",
    PassedOver: "Passed over",
    Deletion: "Deletions",
    AccountReset: "Deleted accounts",
}


class Replay:
    def __init__(
        self,
        settings: ServiceSettings,
        forward: ForwardPass,
        records: TopicRange,
        republisher: Republisher | None,
    ) -> None:
        self._settings = settings
        self._records = records
        self._forward = forward
        self._republisher = republisher
        self._counts: Counter[type] = Counter()

    def print_verdicts(self, load: LoadDetector) -> None:
        """Raises DetectorFailedError."""
        labels: Counter[Label] = Counter()
        with closing(DetectorHost(load)) as host:
            if self._records.size:
                with loading_models(self._settings.profile):
                    host.load().result()
            with progress("Replaying", self._records.size) as bar:
                for readings in self._windows(bar):
                    judge = partial(self._forward.judge, readings)
                    outcomes = host.run(judge, on_batch=self._forward.pace.count_batch).result()
                    if self._republisher:
                        self._republisher.publish(readings, outcomes)
                    lines = [evidence_in(outcome, self._settings) for outcome in outcomes]
                    labels.update(line.label for line in lines if isinstance(line, Verdict))
                    _print([line.to_json() for line in lines if line], bar)
        note(summary(labels) + self._left_out())
        if self._republisher:
            note(self._republisher.summary())

    def print_texts(self) -> None:
        """The posts as they stand now, in the columns that the commands for files read."""
        with_time = bool(self._settings.author_field or self._settings.time_field)
        printed = overtaken = 0
        later = LaterEvents(self._settings, self._records)
        with closing(later), progress("Replaying", self._records.size) as bar:
            for number, readings in enumerate(self._windows(bar)):
                if number == 0:  # only now, so that a wrong setting shows at once
                    later.catch_up()
                posts = [
                    (each, each.content) for each in readings if isinstance(each.content, Post)
                ]
                standing = [post for each, post in posts if later.fate_of(each) is Fate.STANDS]
                rows = [_row(post, with_time) for post in standing if post.text]
                _print(rows, bar)
                printed, overtaken = printed + len(rows), overtaken + len(posts) - len(standing)
        edited = f" Since edited or deleted: {overtaken:,}." if overtaken else ""
        note(f"Posts exported: {printed:,}.{edited}{self._left_out()}")

    def _windows(self, bar: ProgressBar) -> Iterator[list[Reading]]:
        while self._records.offsets_left:
            waiting = self._records.read(self._settings.window_size)
            while readings := self._forward.read(waiting):
                del waiting[: len(readings)]
                self._count(readings)
                yield readings
                bar.advance(len(readings))
            bar.update(self._records.size - self._records.offsets_left)  # offsets may have gaps
        self._forward.reader.advice.finish()

    def _count(self, readings: list[Reading]) -> None:
        for _, content in readings:
            self._counts[type(content)] += 1
            if isinstance(content, DeadLetter):
                note(f"{place(content.source)} was left out ({content.cause}): {content.detail}.")

    def _left_out(self) -> str:
        counts = {name: self._counts[kind] for kind, name in _COUNTED.items()}
        return "".join(f" {name}: {count:,}." for name, count in counts.items() if count)


def _print(lines: list[str], bar: ProgressBar) -> None:
    if lines:
        with bar.hidden():
            print(*lines, sep="\n", flush=True)


def _row(post: Post, with_time: bool) -> str:
    given = {"language": post.language, "author": post.author, "time": with_time and post.time}
    row = {**post.fields, "id": post.id, "text": post.text}
    row |= {name: value for name, value in given.items() if value}
    return to_json(row, ensure_ascii=True, inf_nan_mode="null").decode()
