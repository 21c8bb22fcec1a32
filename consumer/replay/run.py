"""One replay: reads the range, and prints a line for each post in it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from kafka import TopicPartition
from pydantic_core import to_json

from consumer.kafka.client_errors import explained
from consumer.kafka.messages import message_for
from consumer.kafka.publisher import Publisher
from consumer.kafka.topics import TopicFacts, Topics
from consumer.records.dead_letter import DeadLetter
from consumer.records.format_guard import FormatGuard
from consumer.records.pace import Pace
from consumer.records.reader import LoadDetector, Record, RecordReader, place
from consumer.replay.bounds import Bound
from consumer.replay.topic_range import TopicRange
from consumer.settings import ServiceSettings
from telescope.cli.terminal import note, progress
from telescope.cli.verdict_table import summary
from telescope.errors import UserError
from telescope.monitor import Monitor
from telescope.post import Post
from telescope.verdict import Label, Verdict

WINDOW_SECONDS = 10


@dataclass
class Replay:
    settings: ServiceSettings
    partitions: Sequence[int]
    start: Bound
    stop: Bound

    def __post_init__(self) -> None:
        self._reader = RecordReader(self.settings)
        self._guard = FormatGuard()
        self._bad_records = self._tombstones = 0

    def print_verdicts(self, load: LoadDetector, output_topic: str | None) -> None:
        """Also publishes to `output_topic` those that the service would."""
        labels: Counter[Label] = Counter()
        publish = self.settings.publish

        def verdict_lines(window: list[Record]) -> list[str]:
            outcomes = self._reader.judge(window, detector)
            self._report([result for _, result in outcomes])
            judged = [(each, each.result) for each in outcomes if isinstance(each.result, Verdict)]
            labels.update(verdict.label for _, verdict in judged)
            if output_topic:
                chosen = [outcome for outcome, verdict in judged if verdict.label in publish]
                publisher.publish(message_for(each, topics[output_topic]) for each in chosen)
            return [verdict.to_json() for _, verdict in judged]

        with ExitStack() as parts:
            records, topics = self._open(parts, [output_topic] if output_topic else [])
            if output_topic:
                publisher = parts.enter_context(closing(Publisher(self.settings)))
            if records.size:
                detector = load(self.settings, Monitor())
                self._print(records, verdict_lines)
        note(summary(labels) + self._left_out())
        if output_topic:
            written = sum(labels[label] for label in publish)
            note(f"Written to {output_topic}, as TELESCOPE_PUBLISH chooses: {written:,}.")

    def print_texts(self) -> None:
        """In the columns that `score`, `calibrate` and `evaluate` read."""

        def text_lines(window: list[Record]) -> list[str]:
            items = [self._reader.read(record) for record in window]
            self._report(items)
            return [_row(item) for item in items if isinstance(item, Post)]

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
            found = topics.describe(inputs + outputs)
        partitions = [each for name in inputs for each in self._chosen(found[name])]
        records = TopicRange(self.settings, partitions, self.start, self.stop)
        return parts.enter_context(closing(records)), found

    def _chosen(self, topic: TopicFacts) -> list[TopicPartition]:
        chosen = [TopicPartition(topic.name, number) for number in sorted(set(self.partitions))]
        if absent := [each.partition for each in chosen if each not in topic.partitions]:
            last = len(topic.partitions) - 1
            raise UserError(f"{topic.name} has no partition {absent[0]}. Choose from 0 to {last}.")
        return chosen or topic.partitions

    def _print(self, records: TopicRange, lines_of: Callable[[list[Record]], list[str]]) -> int:
        pace, printed = Pace(self.settings.window_size, WINDOW_SECONDS), 0
        with progress("Replaying", records.size) as bar:
            while records.offsets_left:
                window, started = records.read(pace.records), time.monotonic()
                lines = lines_of(window)
                pace.scored(len(window), time.monotonic() - started)
                bar.update(records.size - records.offsets_left)
                if lines:
                    with bar.hidden():
                        print(*lines, sep="\n", flush=True)
                    printed += len(lines)
        return printed

    def _report(self, results: Sequence[Post | Verdict | DeadLetter | None]) -> None:
        if self.settings.stop_on_wrong_format:
            self._guard.check(results)
        for result in results:
            self._tombstones += result is None
            if isinstance(result, DeadLetter):
                self._bad_records += 1
                note(f"{place(result.source)} was left out ({result.cause}): {result.detail}.")

    def _left_out(self) -> str:
        counts = {"Bad records": self._bad_records, "Tombstones": self._tombstones}
        return "".join(f" {name}: {count:,}." for name, count in counts.items() if count)


def _row(post: Post) -> str:
    language = {"language": post.language} if post.language else {}
    row = {**post.fields, "id": post.id, "text": post.text, **language}
    return to_json(row, ensure_ascii=True, inf_nan_mode="null").decode()
