"""Brings each change to the partition that holds its author."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from operator import attrgetter

from kafka.partitioner import murmur2
from pydantic_core import to_json
from quixstreams.dataframe import StreamingDataFrame
from quixstreams.sinks import SinkBatch

from consumer.watch import version_1
from consumer.watch.changes import Change
from consumer.watch.stream import Stream

# A record costs more than the change that it carries. With the longest names, these take 600 kB.
_CHANGES_PER_RECORD = 100


def by_author(
    stream: Stream, changes: StreamingDataFrame, take: Callable[[list[Change], int], None]
) -> StreamingDataFrame:
    """Calls `take` with a partition's changes and its number, at each checkpoint.

    The frame that it returns names the state, so its name must stay as `group_by` first made it.
    """
    config = stream.own_topics.derive_topic_config(changes.topics)
    if config.num_partitions == 1:
        frame = changes.group_by(attrgetter("key"), name="author")
        stream.in_batches(frame, lambda batch: take([each.value for each in batch], 0))
        return frame

    topic = stream.own_topics.repartition_topic(
        "author", changes.stream_id, config, key_deserializer="bytes"
    )
    partitions = topic.broker_config.num_partitions or 1

    def send_on(batch: SinkBatch) -> None:
        bound_for = defaultdict(list)
        for each in batch:  # as Kafka's partitioner would place its key
            bound_for[(murmur2(each.value.key.encode()) & 0x7FFFFFFF) % partitions].append(
                each.value
            )
        for partition, own in bound_for.items():
            for start in range(0, len(own), _CHANGES_PER_RECORD):
                record = to_json(own[start : start + _CHANGES_PER_RECORD])
                stream.send(topic.name, None, record, partition)

    stream.in_batches(changes, send_on)
    frame = stream.dataframe(topic).update(lambda record: stream.weigh(len(record)))
    stream.in_batches(frame, lambda batch: take(list(_received(batch)), batch.partition))
    return frame


def _received(batch: SinkBatch) -> Iterator[Change]:
    for record in batch:
        if not version_1.is_change(record.value):
            yield from map(Change._make, record.value)
        elif change := version_1.change(record.value, record.timestamp):
            yield change
