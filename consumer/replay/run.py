"""One replay: reads the range, and prints a line for each post in it."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from kafka import TopicPartition
from pydantic_core import to_json

from consumer.kafka.client_errors import explained
from consumer.kafka.connecting import through_failover
from consumer.kafka.publisher import Publisher
from consumer.kafka.routing import output_message
from consumer.kafka.topics import TopicFacts, Topics
from consumer.records.dead_letter import DeadLetter
from consumer.records.format_guard import FormatGuard
from consumer.records.pace import Pace, estimated_tokens
from consumer.records.reader import (
    Content,
    LoadDetector,
    PassedOver,
    Record,
    RecordReader,
    outcomes_of,
    place,
)
from consumer.records.wire_format import RegistryUnavailableError
from consumer.replay.bounds import Bound
from consumer.replay.topic_range import TopicRange
from consumer.settings import ServiceSettings
from telescope.cli.terminal import loading_models, note, progress
from telescope.cli.verdict_table import summary
from telescope.errors import UserError
from telescope.monitor import BatchReport, Monitor
from telescope.post import Post
from telescope.verdict import Deletion, Label, Verdict

WINDOW_SECONDS = 10
_COUNTED: dict[type, str] = {
    DeadLetter: "Bad records",
    type(None): "Tombstones",
    PassedOver: "Passed over",
    Deletion: "Deletions",
}

LinesOf = Callable[[list[Record], list[Content]], list[str]]


@dataclass
class _PaceMonitor(Monitor):
    pace: Pace

    def scored(self, batch: BatchReport) -> None:
        self.pace.count_batch(batch)


@dataclass
class Replay:
    settings: ServiceSettings
    partitions: Sequence[int]
    start: Bound
    stop: Bound

    def __post_init__(self) -> None:
        self._reader = RecordReader(self.settings, note)
        self._guard = FormatGuard()
        self._pace = Pace(self.settings.window_size, WINDOW_SECONDS)
        self._counts: Counter[type] = Counter()

    def print_verdicts(self, load: LoadDetector, output_topic: str | None) -> None:
        """Also publishes to `output_topic` what the service would publish to its own."""
        labels: Counter[Label] = Counter()
        written = 0

        def verdict_lines(window: list[Record], contents: list[Content]) -> list[str]:
            nonlocal written
            started = time.monotonic()
            outcomes = outcomes_of(window, contents, detector)
            self._pace.judged(outcomes, time.monotonic() - started)
            if output_topic:
                topic = topics[output_topic]
                messages = [output_message(each, self.settings, topic) for each in outcomes]
                publisher.publish(chosen := list(filter(None, messages)))
                written += len(chosen)
            labels.update(each.label for _, each in outcomes if isinstance(each, Verdict))
            return [each.to_json() for _, each in outcomes if isinstance(each, Verdict | Deletion)]

        with ExitStack() as parts:
            records, topics = self._open(parts, [output_topic] if output_topic else [])
            if output_topic:
                publisher = Publisher(self.settings, topics=[topics[output_topic]])
                parts.callback(publisher.close)
            if records.size:
                with loading_models(self.settings.profile):
                    detector = load(self.settings, _PaceMonitor(self._pace))
                self._print(records, verdict_lines)
        note(summary(labels) + self._left_out())
        if output_topic:
            note(f"Written to {output_topic}, as TELESCOPE_PUBLISH chooses: {written:,}.")

    def print_texts(self) -> None:
        """In the columns that `score`, `calibrate` and `evaluate` read."""
        with_time = bool(self.settings.author_field or self.settings.time_field)

        def text_lines(_: list[Record], contents: list[Content]) -> list[str]:
            return [_row(each, with_time) for each in contents if isinstance(each, Post)]

        with ExitStack() as parts:
            records, _ = self._open(parts, [])
            printed = self._print(records, text_lines)
        note(f"Posts exported: {printed:,}.{self._left_out()}")

    def _open(
        self, parts: ExitStack, outputs: list[str]
    ) -> tuple[TopicRange, dict[str, TopicFacts]]:
        parts.enter_context(explained(self.settings))
        inputs = self.settings.input_topic
        with closing(Topics(self.settings)) as topics:
            found = through_failover(lambda: topics.describe(inputs + outputs))
        partitions = [each for name in inputs for each in self._chosen(found[name])]
        records = TopicRange(self.settings, partitions, self.start, self.stop)
        return parts.enter_context(closing(records)), found

    def _chosen(self, topic: TopicFacts) -> list[TopicPartition]:
        chosen = [TopicPartition(topic.name, number) for number in sorted(set(self.partitions))]
        if absent := [each.partition for each in chosen if each not in topic.partitions]:
            last = len(topic.partitions) - 1
            raise UserError(f"{topic.name} has no partition {absent[0]}. Choose from 0 to {last}.")
        return chosen or topic.partitions

    def _print(self, records: TopicRange, lines_of: LinesOf) -> int:
        printed = 0
        with progress("Replaying", records.size) as bar:
            while records.offsets_left:
                for window, contents in self._windows(records.read(self._pace.records)):
                    lines = lines_of(window, contents)
                    bar.advance(len(window))
                    if lines:
                        with bar.hidden():
                            print(*lines, sep="\n", flush=True)
                        printed += len(lines)
                bar.update(records.size - records.offsets_left)  # offsets may have gaps
        self._reader.check_filter()
        return printed

    def _windows(self, records: list[Record]) -> Iterator[tuple[list[Record], list[Content]]]:
        contents = self._read(records)
        start = tokens = 0
        for end, content in enumerate(contents, 1):
            tokens += estimated_tokens(content)
            if tokens >= self._pace.tokens or end == len(contents):
                yield records[start:end], contents[start:end]
                start, tokens = end, 0

    def _read(self, records: list[Record]) -> list[Content]:
        try:
            contents = [self._reader.read(record) for record in records]
        except RegistryUnavailableError as error:
            raise UserError(str(error)) from None
        self._guard.check(contents, stop=self.settings.stop_on_wrong_format)
        self._counts.update(map(type, contents))
        for each in contents:
            if isinstance(each, DeadLetter):
                note(f"{place(each.source)} was left out ({each.cause}): {each.detail}.")
        return contents

    def _left_out(self) -> str:
        counts = {name: self._counts[kind] for kind, name in _COUNTED.items()}
        return "".join(f" {name}: {count:,}." for name, count in counts.items() if count)


def _row(post: Post, with_time: bool) -> str:
    given = {"language": post.language, "author": post.author, "time": with_time and post.time}
    row = {**post.fields, "id": post.id, "text": post.text}
    row |= {name: value for name, value in given.items() if value}
    return to_json(row, ensure_ascii=True, inf_nan_mode="null").decode()
