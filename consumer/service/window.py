"""Records that wait to be scored, and the windows that are taken from them."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest

from kafka import ConsumerGroupMetadata, TopicPartition

from consumer.records.record import Record

WINDOW_BYTES = 4 * 1024 * 1024
BACKLOG_BYTES = 8 * WINDOW_BYTES  # for all partitions together
# The client keeps a fetch for each partition that is paused, so only so many are paused singly.
MOST_PAUSED_SINGLY = 16
_RECORD_OVERHEAD_BYTES = 400  # what Python needs for a record, beside its bytes


@dataclass
class Lease:
    """The time for which an instance owns its partitions, and reads on from their commits.

    A rebalance or a failed delivery ends it. Work done under an ended lease is thrown away.
    """

    membership: ConsumerGroupMetadata | None = None
    ended: bool = False


@dataclass(frozen=True)
class Window:
    """Scored, published and committed as one. `offsets` are the next to read after it."""

    lease: Lease
    size: int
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
        self._paused_singly: set[TopicPartition] = set()

    def add(self, partition: TopicPartition, records: Iterable[Record], now: float) -> None:
        for record in records:
            queue = self._queues.get(partition) or self._queues.setdefault(partition, _Queue())
            queue.arrivals.append((now, record))
            queue.size += record.size

    def clear(self) -> None:
        self._queues.clear()
        self._paused_singly.clear()

    def full_partitions(self) -> set[TopicPartition]:
        """Those that could fill a window alone."""
        return {partition for partition, queue in self._queues.items() if self._fill([queue])}

    def to_pause(self, assigned: Collection[TopicPartition]) -> set[TopicPartition]:
        """A few busy partitions, so that quiet ones get ahead of them; all, at the cap."""
        full = self.full_partitions()
        self._paused_singly &= full
        room = MOST_PAUSED_SINGLY - len(self._paused_singly)
        self._paused_singly.update(sorted(full - self._paused_singly)[:room])
        queues = self._queues.values()
        held = sum(queue.size + _RECORD_OVERHEAD_BYTES * len(queue.arrivals) for queue in queues)
        return set(assigned if held >= BACKLOG_BYTES else self._paused_singly)

    def seconds_until_due(self, now: float) -> float | None:
        """None when nothing waits."""
        if not self._queues:
            return None
        if self._fill(list(self._queues.values())):
            return 0
        return max(0, self._first_arrival() + self._wait_seconds - now)

    def next_records(self, most: int) -> Iterator[Record]:
        """Leaves them waiting. Partitions take turns, so a quiet one never waits for a busy one."""
        turns = zip_longest(*(queue.arrivals for queue in self._queues.values()))
        size = 0
        for _, record in islice(filter(None, chain.from_iterable(turns)), most):
            if size >= WINDOW_BYTES:
                return
            size += record.size
            yield record

    def take(self, lease: Lease, records: Sequence[Record], now: float) -> Window:
        """`records` are the first of `next_records`."""
        waited = now - self._first_arrival()
        offsets = {}
        for record in records:
            partition = TopicPartition(record.topic, record.partition)
            offsets[partition] = record.offset + 1
            queue = self._queues.pop(partition)
            queue.arrivals.popleft()
            queue.size -= record.size
            if queue.arrivals:
                self._queues[partition] = queue  # at the back
        return Window(lease, len(records), offsets, waited)

    def _fill(self, queues: list[_Queue]) -> bool:
        return (
            sum(len(queue.arrivals) for queue in queues) >= self._window_size
            or sum(queue.size for queue in queues) >= WINDOW_BYTES
        )

    def _first_arrival(self) -> float:
        return min(queue.arrivals[0][0] for queue in self._queues.values())
