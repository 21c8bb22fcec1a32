"""Records that wait to be scored, and the windows that are taken from them."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from kafka import ConsumerGroupMetadata, TopicPartition

from consumer.records.reader import Record

WINDOW_BYTES = 4 * 1024 * 1024


@dataclass
class Lease:
    """One unbroken stretch of owning partitions and of reading on from their commits.

    A rebalance or a failed delivery ends it. Work done under an ended lease is thrown away.
    """

    membership: ConsumerGroupMetadata | None = None
    ended: bool = False


@dataclass(frozen=True)
class Window:
    """Scored, published and committed as one. `offsets` are the next to read after it."""

    lease: Lease
    records: list[Record]
    offsets: dict[TopicPartition, int]
    waited_seconds: float = 0


@dataclass
class _Queue:
    arrivals: deque[tuple[float, Record]] = field(default_factory=deque)
    size: int = 0


class Backlog:
    """A queue for each partition. Is handed the time, in seconds, and never blocks."""

    def __init__(self, window_size: int, wait_seconds: float) -> None:
        self._window_size = window_size
        self._wait_seconds = wait_seconds
        self._queues: dict[TopicPartition, _Queue] = {}

    def add(self, partition: TopicPartition, records: Iterable[Record], now: float) -> None:
        for record in records:
            queue = self._queues.get(partition) or self._queues.setdefault(partition, _Queue())
            queue.arrivals.append((now, record))
            queue.size += record.size

    def clear(self) -> None:
        self._queues.clear()

    def full_partitions(self) -> set[TopicPartition]:
        """Those that could fill a window alone."""
        return {partition for partition, queue in self._queues.items() if self._fill([queue])}

    def seconds_until_due(self, now: float) -> float | None:
        """None when nothing waits."""
        if not self._queues:
            return None
        if self._fill(list(self._queues.values())):
            return 0
        return max(0, self._first_arrival() + self._wait_seconds - now)

    def take(self, lease: Lease, now: float, most_records: int) -> Window:
        """Partitions give a record each in turn, so a quiet one never waits for a busy one."""
        waited = now - self._first_arrival()
        records: list[Record] = []
        offsets = {}
        size = 0
        while self._queues and len(records) < most_records and size < WINDOW_BYTES:
            partition = next(iter(self._queues))
            queue = self._queues.pop(partition)
            _, record = queue.arrivals.popleft()
            records.append(record)
            offsets[partition] = record.offset + 1
            size += (taken := record.size)
            queue.size -= taken
            if queue.arrivals:
                self._queues[partition] = queue
        return Window(lease, records, offsets, waited)

    def _fill(self, queues: list[_Queue]) -> bool:
        return (
            sum(len(queue.arrivals) for queue in queues) >= self._window_size
            or sum(queue.size for queue in queues) >= WINDOW_BYTES
        )

    def _first_arrival(self) -> float:
        return min(queue.arrivals[0][0] for queue in self._queues.values())
