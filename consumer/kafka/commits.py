"""A group's committed offsets, and where it starts on a partition that has none."""

from collections.abc import Iterable, Mapping

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

from consumer.kafka.polling import OFFSETS_TIMEOUT_MS


def to_commit(
    offsets: Mapping[TopicPartition, int], metadata: str = ""
) -> dict[TopicPartition, OffsetAndMetadata]:
    return {each: OffsetAndMetadata(offset, metadata, -1) for each, offset in offsets.items()}


def start_offsets(consumer: KafkaConsumer, skip_the_past: bool) -> dict[TopicPartition, int]:
    """For each assigned partition. A start is committed at once, so that a crash cannot move it."""
    assigned = sorted(consumer.assignment())
    if skip_the_past:
        for topic in {partition.topic for partition in assigned}:
            _skip_if_new(consumer, topic)
    commits = {partition: _committed(consumer, partition) for partition in assigned}
    offsets = {partition: offset for partition, offset in commits.items() if offset is not None}
    if fresh := [partition for partition in assigned if partition not in offsets]:
        oldest = consumer.beginning_offsets(fresh, timeout_ms=OFFSETS_TIMEOUT_MS)
        consumer.commit(to_commit(oldest))
        offsets |= oldest
    return offsets


def has_committed(consumer: KafkaConsumer, topics: Iterable[str], metadata: str) -> bool:
    """Whether the group's commit on any partition of `topics` carries `metadata`."""
    commits = (
        consumer.committed(partition, metadata=True, timeout_ms=OFFSETS_TIMEOUT_MS)
        for topic in topics
        for partition in _partitions(consumer, topic)
    )
    return any(commit and commit.metadata == metadata for commit in commits)


def _partitions(consumer: KafkaConsumer, topic: str) -> list[TopicPartition]:
    return [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]


def _skip_if_new(consumer: KafkaConsumer, topic: str) -> None:
    """The whole topic at once: a partition added later holds only posts that must be judged."""
    partitions = _partitions(consumer, topic)
    if all(_committed(consumer, partition) is None for partition in partitions):
        consumer.commit(to_commit(consumer.end_offsets(partitions, timeout_ms=OFFSETS_TIMEOUT_MS)))


def _committed(consumer: KafkaConsumer, partition: TopicPartition) -> int | None:
    # The first answer may be to a request that timed out before the rebalance.
    consumer.committed(partition, timeout_ms=OFFSETS_TIMEOUT_MS)
    offset: int | None = consumer.committed(partition, timeout_ms=OFFSETS_TIMEOUT_MS)
    return offset
