"""The Quix Streams application: its topics, its state and the way between its two steps."""

import time
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from quixstreams import Application
from quixstreams.kafka import ConnectionConfig
from quixstreams.models import SerializationContext, Serializer
from quixstreams.state.rocksdb import RocksDBOptions

from consumer.watch.librdkafka_options import (
    connection_options,
    consumer_options,
    producer_options,
)
from consumer.watch.metrics import WatchMetrics
from consumer.watch.settings import WatchSettings
from consumer.watch.steps import Publication, Steps

_MEGABYTE = 1024 * 1024
# The cache is shared. Each partition has two stores, and each store its own write buffers.
_ROCKSDB = RocksDBOptions(
    block_cache_size=64 * _MEGABYTE,
    write_buffer_size=8 * _MEGABYTE,
    max_write_buffer_number=2,
    max_total_wal_size=16 * _MEGABYTE,
)
# Changes of state wait in memory for the next commit.
_COMMIT_SECONDS, _COMMIT_RECORDS = 1, 10_000


class _VerdictOfPublication(Serializer):
    def __call__(self, value: Publication, ctx: SerializationContext) -> Any:
        return value.verdict


class AccountStream(Application):
    """Always exactly once: a label that was published, but whose state was lost in a crash, might
    never be taken back."""

    def __init__(
        self,
        settings: WatchSettings,
        steps: Steps,
        metrics: WatchMetrics,
        on_stop: Callable[[], None],
    ) -> None:
        self._on_stop = on_stop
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
        evidence = self.topic(
            settings.watched_topic, value_deserializer="bytes", timestamp_extractor=_not_after_now
        )
        accounts = self.topic(
            settings.account_topic, key_serializer="str", value_serializer=_VerdictOfPublication()
        )
        (
            self.dataframe(evidence)
            .apply(steps.by_post, stateful=True, expand=True)
            .set_headers(lambda *_: [])
            .group_by(itemgetter(0), name="author", key_serializer="str", key_deserializer="str")
            .apply(steps.by_author, stateful=True, expand=True)
            .to_topic(accounts, key=itemgetter(0))
        )

    def stop(self, fail: bool = False) -> None:
        """Quix Streams calls this on SIGTERM and SIGINT, and after an error."""
        self._on_stop()
        super().stop(fail)


def _not_after_now(_value: Any, _headers: Any, timestamp: int, _kind: Any) -> int:
    """State expires by the latest timestamp, so one far ahead would expire every author."""
    now = time.time_ns() // 1_000_000
    return timestamp if 0 < timestamp < now else now
