"""The member of the consumer group: reads records into windows, and keeps the offsets."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import structlog
from kafka import (
    ConsumerGroupMetadata,
    ConsumerRebalanceListener,
    KafkaConsumer,
    TopicPartition,
    errors,
)
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from consumer.kafka.commits import has_committed, start_offsets, to_commit
from consumer.kafka.connecting import connect
from consumer.kafka.polling import (
    forget_silent_coordinator,
    insist_on_rejoining,
    poll_records,
    seek_to_oldest,
)
from consumer.records.record import Record
from consumer.service.metrics import Metrics
from consumer.service.window import Backlog, Lease, Window
from consumer.settings import ServiceSettings
from consumer.windows.format_guard import format_digest

log = structlog.get_logger()

IDLE_POLL_SECONDS = 0.25
# The client throws away a join that completes between two polls, so these leave few gaps.
JOIN_POLL_MS = 500


class Intake(ConsumerRebalanceListener):  # type: ignore[misc]
    """After a rebalance or a failure it drops what it holds, and reads on from the commits.

    That goes for the partitions it keeps, too: another member may have had them in between.
    """

    def __init__(self, settings: ServiceSettings, metrics: Metrics) -> None:
        self._settings = settings
        self._metrics = metrics
        self._backlog = Backlog(settings.window_size, settings.batch_wait_ms / 1000)
        self._lease = Lease(ended=True)
        self._membership: ConsumerGroupMetadata | None = None
        self._taken: dict[TopicPartition, int] = {}
        self.committed: dict[TopicPartition, int] = {}
        self.format_proven = False  # whether the group has read posts with these settings before
        self._consumer = connect(
            KafkaConsumer,
            settings,
            group_id=settings.group_id,
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
        )
        self._consumer.subscribe(settings.input_topic, listener=self)

    @property
    def settled(self) -> bool:
        return not self._lease.ended

    def poll(self, wait: bool) -> None:
        """Keeps the membership alive. With `wait`, blocks briefly for records."""
        if self._lease.ended:
            self._settle()
            return
        wanted, paused = self._backlog.to_pause(self._taken), self._consumer.paused()
        self._consumer.pause(*wanted - paused)
        self._consumer.resume(*paused - wanted)
        due_in = self._backlog.seconds_until_due(time.monotonic())
        seconds = IDLE_POLL_SECONDS if due_in is None else min(due_in, IDLE_POLL_SECONDS)
        polled = self._fetch(seconds * 1000 if wait else 0)
        for partition, records in polled.items():
            self._backlog.add(partition, records, time.monotonic())

    def due_records(self, most: int) -> Iterable[Record]:
        """What the next window can hold, once enough records wait or one has waited long enough."""
        is_due = self.settled and self._backlog.seconds_until_due(time.monotonic()) == 0
        return self._backlog.next_records(most) if is_due else ()

    def take(self, records: Sequence[Record]) -> Window | None:
        """A window of the first `due_records`. If none waits, one that only moves the offsets."""
        now = time.monotonic()
        if records:
            window = self._backlog.take(self._lease, records, now)
        elif self.settled and self._backlog.seconds_until_due(now) is None:
            window = Window(self._lease, 0, self._moved_positions())
        else:
            return None
        self._taken |= window.offsets
        return window if window.offsets else None

    def commit(self, offsets: Mapping[TopicPartition, int], metadata: str = "") -> None:
        self._consumer.commit(to_commit(offsets, metadata))

    def note_committed(self, offsets: dict[TopicPartition, int]) -> None:
        self.committed = self.committed | offsets  # a new dict: the probe's thread reads the old

    def start_over(self) -> None:
        self._lease.ended = True

    def close(self) -> None:
        self.start_over()
        self._consumer.close(autocommit=False, timeout_ms=2_000)

    # The client calls these two on its network thread, while `poll` waits.

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self.start_over()
        self._membership = None
        self.committed = {}
        insist_on_rejoining(self._consumer)

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        # Read now, not at commit: an evicted client reports generation -1, which is never fenced.
        self._membership = self._consumer.group_metadata()
        self.start_over()
        self._metrics.rebalances.inc()

    def _settle(self) -> None:
        with suppress(errors.NoOffsetForPartitionError):
            self._fetch(0 if self._membership else JOIN_POLL_MS)
        if self._membership is None:
            forget_silent_coordinator(self._consumer)
            return
        self._backlog.clear()
        self._taken = start_offsets(self._consumer, self._settings.offset_reset == "latest")
        for partition, offset in self._taken.items():
            self._consumer.seek(partition, offset)
        self.format_proven = self.format_proven or has_committed(
            self._consumer, self._settings.input_topic, format_digest(self._settings)
        )
        self.committed = dict(self._taken)
        self._lease = Lease(self._membership)
        starts = {f"{topic}:{number}": offset for (topic, number), offset in self._taken.items()}
        log.info("reading", offsets=starts)

    def _fetch(self, timeout_ms: float) -> dict[TopicPartition, list[Record]]:
        try:
            return poll_records(self._consumer, timeout_ms, self._settings.window_size)
        except errors.OffsetOutOfRangeError as error:
            if not self._lease.ended:
                for partition, missed in seek_to_oldest(self._consumer, error).items():
                    self._metrics.expired_offsets.inc(missed)
                    event = "posts_expired" if missed else "log_truncated"
                    log.error(event, offsets=missed, **partition._asdict())
        except errors.LogTruncationError as error:
            for partition, end in error.divergent_offsets.items():
                self._consumer.seek(partition, end.offset if end else 0)
                log.error("log_truncated", **partition._asdict())
        return {}

    def _moved_positions(self) -> dict[TopicPartition, int]:
        """Where transaction markers and aborted records were passed, which would count as lag."""
        positions = {each: self._consumer.position(each, timeout_ms=0) for each in self._taken}
        return {
            partition: position
            for partition, position in positions.items()
            if position is not None and position != self._taken[partition]
        }
