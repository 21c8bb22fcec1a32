"""How far each partition has been read, to notice what retention deleted before it was."""

from collections.abc import Iterable, Iterator

import structlog
from confluent_kafka import TopicPartition
from quixstreams.internal_consumer import InternalConsumer

from consumer.watch.metrics import WatchMetrics

log = structlog.get_logger()

_TIMEOUT_SECONDS = 30


class Positions:
    """librdkafka goes on from the oldest record that is left, and says nothing."""

    def __init__(self, consumer: InternalConsumer, metrics: WatchMetrics) -> None:
        self._consumer = consumer
        self._metrics = metrics
        self._next: dict[tuple[str, int], int] = {}

    def assign(self, partitions: Iterable[TopicPartition]) -> None:
        """Commits past what has expired, or Quix Streams would delete the state and rebuild it."""
        for each in self._consumer.committed(list(partitions), _TIMEOUT_SECONDS):
            oldest, _ = self._consumer.get_watermark_offsets(each, _TIMEOUT_SECONDS)
            if 0 <= each.offset < oldest:
                self._report(each.topic, each.partition, oldest - each.offset)
                moved = TopicPartition(each.topic, each.partition, oldest)
                self._consumer.commit(offsets=[moved], asynchronous=False)
            self._next[each.topic, each.partition] = max(each.offset, oldest)

    def revoke(self) -> None:
        self._next.clear()

    def read(self, topic: str, partition: int, offset: int) -> None:
        """Transactions' markers and compaction leave gaps too, but above the oldest offset."""
        expected = self._next.get((topic, partition), offset)
        if (
            offset > expected
            and (lost := min(offset, self._oldest(topic, partition)) - expected) > 0
        ):
            self._report(topic, partition, lost)
        self._next[topic, partition] = offset + 1

    def passed(self) -> Iterator[tuple[str, int, int]]:
        """The last offset of each partition that has moved on with no record to show for it.

        Commit these: the marker after an idle partition's last record would seem lost once it
        expired.
        """
        partitions = [TopicPartition(*name) for name in self._next]
        for each in self._consumer.position(partitions) if partitions else []:
            if each.offset > self._next[each.topic, each.partition]:
                self.read(each.topic, each.partition, each.offset - 1)
                yield each.topic, each.partition, each.offset - 1

    def _oldest(self, topic: str, partition: int) -> int:
        """As the latest fetch gave it."""
        return self._consumer.get_watermark_offsets(TopicPartition(topic, partition), cached=True)[
            0
        ]

    def _report(self, topic: str, partition: int, offsets: int) -> None:
        self._metrics.expired_offsets.inc(offsets)
        log.error("evidence_expired", topic=topic, partition=partition, offsets=offsets)
