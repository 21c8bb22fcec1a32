"""The Quix Streams application: its clients, its checkpoints and a tick between them."""

import time
from collections.abc import Callable
from typing import Any

from confluent_kafka import TopicPartition
from quixstreams import Application
from quixstreams.dataframe import StreamingDataFrame
from quixstreams.kafka import ConnectionConfig
from quixstreams.models import TopicAdmin, TopicManager
from quixstreams.sinks import BatchingSink, SinkBatch
from quixstreams.state.rocksdb import RocksDBOptions

from consumer.watch.librdkafka_options import (
    connection_options,
    consumer_options,
    producer_options,
)
from consumer.watch.metrics import WatchMetrics
from consumer.watch.own_topics import OwnTopics
from consumer.watch.positions import Positions
from consumer.watch.settings import WatchSettings

_MEGABYTE = 1024 * 1024
# The cache is shared. Each partition has its own write buffers.
_ROCKSDB = RocksDBOptions(
    block_cache_size=64 * _MEGABYTE,
    write_buffer_size=8 * _MEGABYTE,
    max_write_buffer_number=2,
    max_total_wal_size=16 * _MEGABYTE,
)
# A batch is what is read between two checkpoints.
_COMMIT_SECONDS, _COMMIT_RECORDS = 1, 10_000


class _Batches(BatchingSink):
    """Quix Streams flushes a sink inside the checkpoint's transaction, before it stores state."""

    def __init__(self, take: Callable[[SinkBatch], None]) -> None:
        super().__init__()
        self._take = take

    def write(self, batch: SinkBatch) -> None:
        self._take(batch)


class Stream(Application):
    """Always exactly once: a label that was published, but whose state was lost in a crash, might
    never be taken back."""

    def __init__(self, settings: WatchSettings, metrics: WatchMetrics) -> None:
        statistics = {"stats_cb": metrics.take_statistics, "statistics.interval.ms": 2000}
        super().__init__(
            ConnectionConfig.from_librdkafka_dict(connection_options(settings)),
            consumer_group=settings.watch_group,
            auto_offset_reset="earliest",
            processing_guarantee="exactly-once",
            commit_interval=_COMMIT_SECONDS,
            commit_every=_COMMIT_RECORDS,
            consumer_extra_config=consumer_options(settings) | statistics,
            producer_extra_config=producer_options(settings),
            consumer_poll_timeout=0.2,
            state_dir=settings.state_dir.expanduser(),
            rocksdb_options=_ROCKSDB,
            broker_availability_timeout=0,  # wait for it
            loglevel=None,
        )
        self._positions = Positions(self._consumer, metrics)
        self._on_message_processed = self._positions.read
        self._stopped = False
        self._weight = 0

    @property
    def own_topics(self) -> TopicManager:
        return self._topic_manager

    def send(
        self, topic: str, key: str | None, value: str | bytes | None, partition: int | None = None
    ) -> None:
        """In the open transaction."""
        self._producer.produce(topic, value, key, partition=partition)

    def in_batches(self, frame: StreamingDataFrame, take: Callable[[SinkBatch], None]) -> None:
        """Calls `take` at each checkpoint, once for each partition that had records."""
        frame.sink(_Batches(take))

    def weigh(self, changes: int) -> None:
        """Counts what a record holds, so that a batch ends before its transaction's time does."""
        self._weight += changes

    def run_with(self, tick: Callable[[], None]) -> None:
        """Until `stop`. Calls `tick` about once a second, just after a checkpoint."""
        context, ticked_in, ticked_at = self._processing_context, None, 0.0

        def between_records() -> None:
            nonlocal ticked_in, ticked_at
            if self._weight >= _COMMIT_RECORDS:
                context.commit_checkpoint(force=True)
            if context.checkpoint is not ticked_in:
                ticked_in, self._weight = context.checkpoint, 0
                if self._stopped:  # `run` forgets a stop that came before it began
                    self.stop()
                elif time.monotonic() - ticked_at >= _COMMIT_SECONDS / 2:
                    ticked_at = time.monotonic()
                    self._tick(tick)

        self._dataframe_registry.register_periodic_task(between_records)
        self.run(collect=False)

    def stop(self, fail: bool = False) -> None:
        self._stopped = True
        super().stop(fail)

    def _tick(self, tick: Callable[[], None]) -> None:
        if not self._state_manager.recovery_required:
            for topic, partition, offset in self._positions.passed():
                self._processing_context.store_offset(topic, partition, offset)
            tick()

    def _get_topic_manager(self) -> TopicManager:
        admin = TopicAdmin(
            self.config.broker_address, extra_config=self.config.producer_extra_config
        )
        return OwnTopics(admin, self.config.consumer_group)

    def _setup_signal_handlers(self) -> None:
        """The process shell has the signals."""

    def _on_assign(self, consumer: Any, partitions: list[TopicPartition]) -> None:
        read = self._topic_manager.non_changelog_topics
        if partitions:
            self._positions.assign(each for each in partitions if each.topic in read)
        super()._on_assign(consumer, partitions)

    def _on_revoke(self, consumer: Any, partitions: list[TopicPartition]) -> None:
        self._positions.revoke()
        super()._on_revoke(consumer, partitions)

    def _on_lost(self, consumer: Any, partitions: list[TopicPartition]) -> None:
        """Another instance reads the open batch again. Quix Streams would still commit it."""
        self._positions.revoke()
        for sink in self._sink_manager.sinks:
            sink.on_paused()
        self._processing_context.checkpoint.close(revoking=True)
        self._processing_context.init_checkpoint()
        super()._on_lost(consumer, partitions)
