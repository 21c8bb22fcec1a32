"""The state of a step: a RocksDB folder and a changelog for each partition, kept by Quix Streams.

Its `State` shows a step one key at a time. Batches, expiry and erasing need the whole partition.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import cast

from quixstreams.dataframe import StreamingDataFrame
from quixstreams.state.base import PartitionTransaction
from quixstreams.state.rocksdb import RocksDBStore, RocksDBStorePartition
from quixstreams.state.rocksdb.ttl_codec import decode_ttl_value

PURGE_SECONDS = 3600

# On disk a key is `"<hexadecimal>"|"history"`, which is how `State` wrote it in version 1.
_FIELD = b'"history"'
_SLICES = "0123456789abcdef"


class Store:
    """One partition, while it is assigned. What is written commits with the next checkpoint."""

    def __init__(self, frame: StreamingDataFrame, number: int, disk: RocksDBStorePartition) -> None:
        self._frame, self._number = frame, number
        self.disk = disk
        self._swept_to = b""
        # By a key's first digit. Any slice may hold what was erased before this assignment.
        self._purge_at = dict.fromkeys(_SLICES, time.monotonic() + PURGE_SECONDS)
        self._purged_at = dict.fromkeys(_SLICES, -math.inf)
        self._touched_at = -math.inf

    def get(self, key: str) -> bytes | None:
        return self._transaction().get_bytes(_FIELD, _prefix(key))

    def put(self, key: str, value: bytes) -> None:
        self._transaction().set_bytes(_FIELD, value, _prefix(key))

    def delete(self, key: str) -> None:
        self._transaction().delete(_FIELD, _prefix(key))
        self.purge_soon(key)

    def expiry(self, key: str) -> int:
        """Of a value of version 1, which left expiry to Quix Streams."""
        return decode_ttl_value(cast(bytes, self.disk.get(_prefix(key) + b"|" + _FIELD)))[0]

    def next_items(self, count: int) -> Iterator[tuple[str, bytes]]:
        """Goes on where the last call stopped, and starts again after the last key."""
        found = [key for key, _ in islice(self.disk.iter_items(self._swept_to), count)]
        self._swept_to = found[-1] + b"\0" if len(found) == count else b""
        keys = [key.split(b'"')[1].decode() for key in found if key.endswith(_FIELD)]
        return ((key, value) for key in keys if (value := self.get(key)))

    def purge_soon(self, key: str) -> None:
        """RocksDB keeps a key's old values in its files until they are compacted."""
        earliest = max(time.monotonic(), self._purged_at[key[0]] + PURGE_SECONDS)
        self._purge_at[key[0]] = min(self._purge_at[key[0]], earliest)

    def purge(self) -> None:
        """Call it between checkpoints. It compacts one slice at most, to keep the pause short."""
        now, digit = time.monotonic(), min(_SLICES, key=self._purge_at.__getitem__)
        if self._purge_at[digit] <= now:
            for name in self.disk.list_column_families():  # only then is the write-ahead log gone
                self.disk.get_or_create_column_family(name).flush()
            start = f'"{digit}'.encode()
            self.disk.get_or_create_column_family("default").compact_range(start, start + b"\xff")
            self._purge_at[digit], self._purged_at[digit] = math.inf, now
        if now - self._touched_at >= PURGE_SECONDS:
            # Kafka compacts only closed segments, and closes one only when a record is written.
            self._transaction().set_bytes(b"touched", b"", b"")
            self._touched_at = now

    def _transaction(self) -> PartitionTransaction[bytes, bytes]:
        checkpoint = self._frame.processing_context.checkpoint
        return checkpoint.get_store_transaction(self._frame.stream_id, self._number)


class Stores:
    """The partitions of one step that this instance has."""

    def __init__(self, frame: StreamingDataFrame) -> None:
        frame.register_store()
        self._frame = frame
        self._all = cast(
            RocksDBStore, frame.processing_context.state_manager.get_store(frame.stream_id)
        )
        self._assigned: dict[int, Store] = {}
        self._tidy_at = time.monotonic() + PURGE_SECONDS

    def assigned(self) -> dict[int, Store]:
        disks = cast("dict[int, RocksDBStorePartition]", self._all.partitions)
        kept = {n: each for n, each in self._assigned.items() if each.disk is disks.get(n)}
        self._assigned = {n: kept.get(n) or Store(self._frame, n, disks[n]) for n in disks}
        return self._assigned

    def purge(self) -> None:
        """Also deletes the folders of partitions that have moved, which no erase would reach."""
        for store in self.assigned().values():
            store.purge()
        if time.monotonic() >= self._tidy_at:
            self._tidy_at += PURGE_SECONDS
            for number in range(self._frame.topics[0].broker_config.num_partitions or 0):
                if number not in self._assigned:
                    with suppress(Exception):  # rocksdict's error, if another instance has it open
                        self._all.destroy_partition(number)


def _prefix(key: str) -> bytes:
    return f'"{key}"'.encode()
