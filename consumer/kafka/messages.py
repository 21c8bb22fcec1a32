"""Makes the message that a record leads to, small enough for its topic to take it."""

import hashlib
import re
from typing import NamedTuple

import structlog

from consumer.kafka.topics import TopicFacts
from consumer.records.dead_letter import DeadLetter
from consumer.records.record import Record, place
from telescope.accounts import AccountReset
from telescope.accounts.entry import shortened
from telescope.verdict import Deletion, Verdict

log = structlog.get_logger()

_TRACING_HEADER = re.compile(
    r"traceparent|tracestate|baggage|b3|x-b3-.+|uber-trace-id|uberctx-.+|sentry-trace"
    r"|x-amzn-trace-id|x-cloud-trace-context|x-datadog-.+",
    re.IGNORECASE,
)
# Upper bounds on what Kafka's record format adds.
_RECORD_FRAMING = 128
_HEADER_FRAMING = 10

Value = Verdict | Deletion | AccountReset | DeadLetter | None  # None makes a tombstone


class Message(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes]]


def tracing_headers(record: Record) -> list[tuple[str, bytes]]:
    """Those with no value are left out: the producer refuses them."""
    return [
        (name, value)
        for name, value in record.headers
        if value is not None and _TRACING_HEADER.fullmatch(name)
    ]


def message_for(record: Record, value: Value, topic: TopicFacts, key: bytes | None) -> Message:
    """About `record`. One that its topic refused would stop the stream, so it is cut to fit."""
    headers = tracing_headers(record)
    room = topic.max_record_bytes - _RECORD_FRAMING
    if key and len(key) > room // 4:
        key = hashlib.sha256(key).hexdigest().encode()
        log.warning("key_hashed", source=place(record), topic=topic.name)
    header_bytes = sum(len(name.encode()) + len(value) + _HEADER_FRAMING for name, value in headers)
    if header_bytes > room // 4:
        headers, header_bytes = [], 0
        log.warning("headers_dropped", source=place(record), topic=topic.name)
    room -= len(key or b"") + header_bytes
    match value:
        case None:
            return Message(topic.name, key, None, headers)
        case Verdict():
            line = _cut_to_fit(value, record, room)
        case DeadLetter():
            line = value.to_json(room)
        case Deletion():
            line = value.to_json()
            line = line if len(line) <= room else Deletion(id=place(record)).to_json()
        case AccountReset():  # `watch` knows a long name by its short form
            line = value.model_copy(update={"author": shortened(value.author)}).to_json()
    return Message(topic.name, key, line.encode(), headers)


def _cut_to_fit(verdict: Verdict, record: Record, max_bytes: int) -> str:
    """Gives up what the post itself supplied, a part at a time, and never the label."""
    shorter: dict[str, object] = {
        "fields": {},
        "author": None,
        "id": place(record),
        "language": None,
        "spans": [],
    }
    for part, short in shorter.items():
        if len(line := verdict.to_json()) <= max_bytes:
            return line
        if getattr(verdict, part) != short:
            verdict = verdict.model_copy(update={part: short})
            log.warning("verdict_cut", source=place(record), dropped=part)
    return verdict.to_json()
