"""Decides which topics hear of an outcome. The service and replay share this."""

from collections.abc import Iterable, Iterator, Mapping

from consumer.kafka.messages import Message, message_for
from consumer.kafka.topics import TopicFacts
from consumer.records.dead_letter import DeadLetter
from consumer.records.reader import EditOutcome, Outcome
from consumer.settings import ServiceSettings
from telescope.verdict import Deletion, Verdict


def messages_for(
    outcomes: Iterable[Outcome], settings: ServiceSettings, topics: Mapping[str, TopicFacts]
) -> Iterator[Message]:
    """For the output, dead-letter and evidence topics, in the order of the outcomes."""
    for outcome in outcomes:
        if isinstance(outcome.result, DeadLetter):
            yield message_for(outcome, topics[settings.dead_letter_topic])
        if message := output_message(outcome, settings, topics[settings.output_topic]):
            yield message
        if settings.evidence_topic and (evidence := _evidence(outcome, settings)):
            topic = topics[settings.evidence_topic]
            yield message_for(Outcome(outcome.record, evidence), topic, evidence.id)


def output_message(
    outcome: Outcome, settings: ServiceSettings, topic: TopicFacts
) -> Message | None:
    """A verdict, a tombstone that withdraws one, or nothing."""
    record, result = outcome
    tombstone = Outcome(record, None)
    match result:
        case Verdict() if settings.publishes(result):
            return message_for(outcome, topic, result.id if settings.output_key == "id" else None)
        case Verdict() if isinstance(outcome, EditOutcome):
            return message_for(tombstone, topic, result.id)
        case Deletion():
            return message_for(tombstone, topic, result.id)
        case None if settings.forward_tombstones and record.key is not None:
            return message_for(tombstone, topic)
    return None


def _evidence(outcome: Outcome, settings: ServiceSettings) -> Verdict | Deletion | None:
    record, result = outcome
    if isinstance(result, Verdict | Deletion):
        return result
    # These two settings together say that a tombstone's key is a post's id.
    if result is None and settings.forward_tombstones and settings.output_key == "id":
        return Deletion(id=record.key.decode(errors="replace")) if record.key else None
    return None
