"""Reading from a Kafka consumer, as the service and replay both do it."""

from kafka import KafkaConsumer, TopicPartition, errors

from consumer.kafka.connecting import connect
from consumer.kafka.header_names import accept_any_header_name
from consumer.records.record import Record
from consumer.settings import KafkaSettings

OFFSETS_TIMEOUT_MS = 5_000

accept_any_header_name()


def consumer_outside_group(settings: KafkaSettings) -> KafkaConsumer:
    """It cannot commit, or cause a rebalance."""
    return connect(KafkaConsumer, settings, group_instance_id=None)


def poll_records(
    consumer: KafkaConsumer, timeout_ms: float, most_records: int
) -> dict[TopicPartition, list[Record]]:
    polled = consumer.poll(timeout_ms, most_records)
    return {partition: [Record.of(each) for each in batch] for partition, batch in polled.items()}


def seek_to_oldest(
    consumer: KafkaConsumer, error: errors.OffsetOutOfRangeError
) -> dict[TopicPartition, int]:
    """Goes on from the oldest record that retention has left. Returns how many offsets it took."""
    wanted: dict[TopicPartition, int] = error.args[0]
    oldest = consumer.beginning_offsets(list(wanted), timeout_ms=OFFSETS_TIMEOUT_MS)
    for partition, offset in oldest.items():
        consumer.seek(partition, offset)
    return {partition: max(0, oldest[partition] - offset) for partition, offset in wanted.items()}


def insist_on_rejoining(consumer: KafkaConsumer) -> bool:
    """Call it when a rebalance starts. Returns False if the client's private way has gone.

    If a change of metadata began the join, and it completes between two polls, the client forgets
    that it is joining: it then sends no heartbeat, and never gets a partition again.
    """
    try:
        consumer._coordinator.request_rejoin()
    except AttributeError:
        return False
    return True


def forget_silent_coordinator(consumer: KafkaConsumer) -> bool:
    """Call it while a join is unanswered. Returns False if the client's private way has gone.

    The client sends a failed join to the same coordinator for ever, and never looks for the next.
    """
    try:
        coordinator = consumer._coordinator
        if not consumer._client.connected(coordinator.coordinator_id):
            coordinator.coordinator_dead("it does not answer a join")
    except AttributeError:
        return False
    return True
