"""Reads Kafka records as posts, and has them judged. The service and replay share this."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple, Protocol, Self

from consumer.records.dead_letter import DeadLetter
from consumer.records.wire_format import looks_framed, with_frame
from consumer.settings import ServiceSettings
from telescope.accounts import AccountReset
from telescope.errors import BadRecordError, UserError
from telescope.events.decoding import MAX_RECORD_BYTES, decode_json, decode_text
from telescope.events.reader import Edit as Edit
from telescope.events.reader import EventReader
from telescope.events.reader import PassedOver as PassedOver
from telescope.events.rules import EventRules
from telescope.monitor import Monitor
from telescope.post import Post
from telescope.verdict import Deletion, Source, Verdict

EVENTS_BEFORE_FILTER_WARNING = 100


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

    @property
    def time(self) -> datetime | None:
        """None where the producer gave no timestamp, or one past the year 9999."""
        with suppress(OverflowError, OSError, ValueError):
            return (
                datetime.fromtimestamp(self.timestamp / 1000, UTC) if self.timestamp > 0 else None
            )
        return None


Content = Post | Deletion | PassedOver | DeadLetter | None  # None is a tombstone's


class Outcome(NamedTuple):
    """What became of a record. The result of a tombstone is None."""

    record: Record
    result: Verdict | Deletion | PassedOver | DeadLetter | None


class EditOutcome(Outcome):
    """That of an `Edit`."""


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
    def __init__(self, settings: ServiceSettings, warn: Callable[[str], None] = lambda _: None):
        """Raises UserError. `warn` hears once of each setting that seems to be wrong."""
        self._format = settings.input_format
        self._events = EventReader.from_settings(settings)
        self._warn = warn
        self._warned: set[str] = set()
        self._passed_over, self._matched = 0, False
        if self._format == "text" and self._events.rules != EventRules():
            raise UserError(
                "TELESCOPE_FILTER, DELETE_WHEN and EDIT_WHEN need records with fields."
                " Remove them, or set TELESCOPE_INPUT_FORMAT to json or registry."
            )
        if self._format == "registry":
            try:
                from consumer.records.registry import Registry
            except ImportError:
                raise UserError(
                    "TELESCOPE_INPUT_FORMAT=registry needs the registry extra."
                    ' In a clone, run: pip install ".[registry]"'
                ) from None
            self._registry = Registry(settings)

    def read(self, record: Record) -> Content:
        """With a registry it may block, and raise RegistryUnavailableError or UserError."""
        if record.value is None:
            return None
        source = Source(topic=record.topic, partition=record.partition, offset=record.offset)
        try:
            if self._format == "text":
                text = decode_text(record.value)
                return Post(text, id=place(source), source=source, time=record.time)
            return self._content(self._event(record.value, record), record, source)
        except BadRecordError as error:
            return DeadLetter.of(record.value, source, error)

    def judge(self, records: Sequence[Record], detector: Detector) -> list[Outcome]:
        """One outcome for each record, in order. Blocks while the models run."""
        return outcomes_of(records, [self.read(record) for record in records], detector)

    def check_filter(self) -> None:
        """Warns if FILTER has passed over every event so far."""
        if self._passed_over and not self._matched:
            count = f"{self._passed_over:,}"
            self._warn_once("filter", f"TELESCOPE_FILTER matched none of the first {count} events")

    def _event(self, value: bytes, record: Record) -> Any:
        if self._format == "registry" and len(value) <= MAX_RECORD_BYTES:
            return self._registry.decode(with_frame(value, record.headers))
        try:
            return decode_json(decode_text(value))
        except BadRecordError as error:
            if error.cause != "too_large" and looks_framed(with_frame(value, record.headers)):
                raise BadRecordError(
                    "invalid_json",
                    "the record is in a Schema Registry's format, which"
                    " TELESCOPE_INPUT_FORMAT=registry reads",
                ) from None
            raise

    def _content(self, event: Any, record: Record, source: Source) -> Content:
        def warn(field: str, _problem: str) -> None:
            # The problem quotes the record, which a log must not.
            setting = f"TELESCOPE_{field.upper()}_FIELD"
            self._warn_once(field, f"{setting} gives no usable {field} in {place(source)}")

        read = self._events.read(event, place(source), source, received=record.time, warn=warn)
        if isinstance(read, PassedOver):
            self._passed_over += 1
            if self._passed_over == EVENTS_BEFORE_FILTER_WARNING:
                self.check_filter()
        else:
            self._matched = True
        return PassedOver() if isinstance(read, AccountReset) else read

    def _warn_once(self, subject: str, problem: str) -> None:
        if subject not in self._warned:
            self._warned.add(subject)
            self._warn(f"{problem}. Check it against one of the topic's records.")


def outcomes_of(
    records: Sequence[Record], contents: Sequence[Content], detector: Detector
) -> list[Outcome]:
    """Has the posts among `contents` judged. Blocks while the models run."""
    posts = [content for content in contents if isinstance(content, Post)]
    verdicts = iter(detector.detect(posts) if posts else ())
    return [
        (EditOutcome if isinstance(content, Edit) else Outcome)(
            record, next(verdicts) if isinstance(content, Post) else content
        )
        for record, content in zip(records, contents, strict=True)
    ]
