"""Reads Kafka records as posts, and has them judged. The service and replay share this."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, Self

from consumer.records.dead_letter import DeadLetter
from consumer.settings import ServiceSettings
from telescope.errors import BadRecordError
from telescope.monitor import Monitor
from telescope.post import Post, PostFields, decode_json, decode_text
from telescope.verdict import Source, Verdict


class Record(NamedTuple):
    """The parts of the client's record that are used here. A tombstone has no value."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes | None]]

    @classmethod
    def of(cls, polled: Any) -> Self:
        return cls._make(getattr(polled, name) for name in cls._fields)

    @property
    def size(self) -> int:
        headers = sum(len(name) + len(value or b"") for name, value in self.headers)
        return len(self.value or b"") + len(self.key or b"") + headers


class Outcome(NamedTuple):
    """What became of a record. The result of a tombstone is None."""

    record: Record
    result: Verdict | DeadLetter | None


class Detector(Protocol):
    """The part of `Detector` that is used here."""

    @property
    def name(self) -> str: ...

    def detect(self, posts: Sequence[Post]) -> list[Verdict]: ...


LoadDetector = Callable[[ServiceSettings, Monitor], Detector]


def place(source: Source | Record) -> str:
    """Also the id of a post that has none of its own."""
    return f"{source.topic}:{source.partition}:{source.offset}"


class RecordReader:
    def __init__(self, settings: ServiceSettings) -> None:
        self._is_json = settings.input_format == "json"
        self._fields = PostFields(
            settings.text_field, settings.id_field, settings.language_field, settings.keep_fields
        )

    def read(self, record: Record) -> Post | DeadLetter | None:
        if record.value is None:
            return None
        source = Source(topic=record.topic, partition=record.partition, offset=record.offset)
        try:
            text = decode_text(record.value)
            if self._is_json:
                return self._fields.extract(decode_json(text), place(source), source)
            return Post(text, id=place(source), source=source)
        except BadRecordError as error:
            return DeadLetter.of(record.value, source, error)

    def judge(self, records: Sequence[Record], detector: Detector) -> list[Outcome]:
        """One outcome for each record, in order. Blocks while the models run."""
        items = [self.read(record) for record in records]
        posts = [item for item in items if isinstance(item, Post)]
        verdicts = iter(detector.detect(posts) if posts else ())
        return [
            Outcome(record, next(verdicts) if isinstance(item, Post) else item)
            for record, item in zip(records, items, strict=True)
        ]
