"""Finds the offsets of a range, and reads them."""

from collections.abc import Sequence

from kafka import TopicPartition, errors

from consumer.kafka.polling import consumer_outside_group, poll_records, seek_to_oldest
from consumer.kafka.topics import TopicFacts
from consumer.records.record import Record
from consumer.replay.bounds import Bound
from consumer.settings import KafkaSettings
from telescope.cli.terminal import note
from telescope.errors import UserError

POLL_MS = 500
PATIENCE_MS = 30_000  # for a broker that does not answer


def chosen_partitions(topic: TopicFacts, numbers: Sequence[int]) -> list[TopicPartition]:
    """All of them, if no number is given."""
    chosen = [TopicPartition(topic.name, number) for number in sorted(set(numbers))]
    if absent := [each.partition for each in chosen if each not in topic.partitions]:
        last = len(topic.partitions) - 1
        raise UserError(f"{topic.name} has no partition {absent[0]}. Choose from 0 to {last}.")
    return chosen or topic.partitions


class TopicRange:
    """From `start` up to but not including `stop`, within what the topic holds now."""

    def __init__(
        self,
        settings: KafkaSettings,
        partitions: Sequence[TopicPartition],
        start: Bound,
        stop: Bound,
    ) -> None:
        self._settings, self._partitions, self._start = settings, partitions, start
        self._consumer = consumer_outside_group(settings)
        oldest = self._consumer.beginning_offsets(partitions, PATIENCE_MS)
        ends = self._consumer.end_offsets(partitions, PATIENCE_MS)
        starts = self._offsets(start, ends) or oldest
        stops = self._offsets(stop, ends) or ends
        self._consumer.assign(partitions)
        self._aim(
            {
                each: range(max(starts[each], oldest[each]), min(stops[each], ends[each]))
                for each in partitions
            }
        )

    def to_the_end(self) -> "TopicRange":
        """Another, with the same start."""
        return TopicRange(self._settings, self._partitions, self._start, Bound())

    def extend(self) -> None:
        """What is left now reaches to the topic's present end."""
        ends = self._consumer.end_offsets(self._partitions, PATIENCE_MS)
        self._aim(
            {
                each: range(self._left[each].start if each in self._left else was.stop, ends[each])
                for each, was in self._whole.items()
            }
        )

    def holds(self, topic: str, partition: int, offset: int) -> bool:
        return offset in self._whole[TopicPartition(topic, partition)]

    @property
    def offsets_left(self) -> int:
        return sum(map(len, self._left.values()))

    def read(self, most_records: int) -> list[Record]:
        """May be empty before the end. Raises KafkaError if the broker has gone."""
        polled = self._poll(most_records)
        records = [
            record
            for partition, batch in polled.items()
            for record in batch
            if record.offset in self._left[partition]
        ]
        before = self.offsets_left
        # By position, not by record: the last offset may be a marker, or compacted away.
        for partition, offsets in list(self._left.items()):
            position = self._consumer.position(partition, timeout_ms=0) or offsets.start
            self._left[partition] = range(position, offsets.stop)
            if position >= offsets.stop:
                self._consumer.pause(partition)
                del self._left[partition]
        if self.offsets_left == before:
            self._consumer.end_offsets(list(self._left), PATIENCE_MS)  # a poll cannot time out
        return records

    def close(self) -> None:
        self._consumer.close(autocommit=False)

    def _aim(self, whole: dict[TopicPartition, range]) -> None:
        self._whole = whole
        self._left = {partition: offsets for partition, offsets in whole.items() if offsets}
        self.size = self.offsets_left
        for partition, offsets in whole.items():
            self._consumer.seek(partition, offsets.start)
        self._consumer.pause(*whole.keys() - self._left.keys())
        self._consumer.resume(*self._left)

    def _poll(self, most_records: int) -> dict[TopicPartition, list[Record]]:
        try:
            return poll_records(self._consumer, POLL_MS, most_records)
        except errors.OffsetOutOfRangeError as error:
            for (topic, number), missed in seek_to_oldest(self._consumer, error).items():
                note(f"{missed:,} offsets of {topic}:{number} were deleted before they were read.")
            return {}

    def _offsets(self, bound: Bound, ends: dict[TopicPartition, int]) -> dict[TopicPartition, int]:
        """Empty for an open end."""
        if bound.milliseconds is not None:
            times = dict.fromkeys(ends, bound.milliseconds)
            found = self._consumer.offsets_for_times(times, PATIENCE_MS)
            return {each: found[each].offset if found[each] else ends[each] for each in ends}
        return {} if bound.offset is None else dict.fromkeys(ends, bound.offset)
