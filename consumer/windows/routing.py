"""Decides which topics hear of an outcome, and under which key."""

from collections.abc import Iterator
from typing import NamedTuple

from consumer.kafka.messages import Message, message_for
from consumer.kafka.topics import TopicFacts
from consumer.records.dead_letter import DeadLetter
from consumer.records.outcome import Outcome
from consumer.settings import ServiceSettings
from telescope.accounts import AccountReset
from telescope.verdict import Deletion, Verdict


class Outputs(NamedTuple):
    """Nothing is written for a topic that is None."""

    verdicts: TopicFacts | None = None
    evidence: TopicFacts | None = None
    dead_letters: TopicFacts | None = None


def messages_for(outcome: Outcome, to: Outputs, settings: ServiceSettings) -> Iterator[Message]:
    if to.dead_letters and isinstance(outcome.result, DeadLetter):
        yield message_for(outcome.record, outcome.result, to.dead_letters, outcome.record.key)
    if to.verdicts and (message := _output_message(outcome, to.verdicts, settings)):
        yield message
    if to.evidence and (evidence := evidence_in(outcome, settings)):
        key = evidence.key if isinstance(evidence, AccountReset) else evidence.id.encode()
        yield message_for(outcome.record, evidence, to.evidence, key)


def evidence_in(
    outcome: Outcome, settings: ServiceSettings
) -> Verdict | Deletion | AccountReset | None:
    """A record of the evidence topic, which is also a line of a file of verdicts."""
    record, result, _ = outcome
    if isinstance(result, Verdict | Deletion | AccountReset):
        return result
    # These two settings together say that a tombstone's key is a post's id.
    if result is None and record.key and settings.forward_tombstones and settings.keys_by_id:
        return Deletion(id=record.key.decode(errors="replace"))
    return None


def _output_message(
    outcome: Outcome, topic: TopicFacts, settings: ServiceSettings
) -> Message | None:
    """A verdict, a tombstone that withdraws one, or nothing."""
    record, result, is_edit = outcome
    if result is None and record.key is not None and settings.forward_tombstones:
        return message_for(record, None, topic, record.key)
    if not isinstance(result, Verdict | Deletion):
        return None
    key = result.id.encode() if settings.keys_by_id else record.key
    if isinstance(result, Verdict) and settings.publishes(result):
        return message_for(record, result, topic, key)
    if is_edit or isinstance(result, Deletion):
        return message_for(record, None, topic, key or result.id.encode())  # it needs some key
    return None
