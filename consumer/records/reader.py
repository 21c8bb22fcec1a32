"""Reads a Kafka record as what it holds: a post, another event, or nothing that can be read."""

from collections.abc import Callable

from consumer.records.dead_letter import DeadLetter
from consumer.records.outcome import Content
from consumer.records.record import Record, place
from consumer.records.setting_advice import SettingAdvice
from consumer.records.values import event_decoder
from consumer.settings import ServiceSettings
from telescope.errors import BadRecordError, UserError
from telescope.events.decoding import decode_text
from telescope.events.reader import Edit, EventReader, PassedOver
from telescope.events.rules import EventRules
from telescope.events.times import unless_future
from telescope.post import Post
from telescope.verdict import Source


class RecordReader:
    def __init__(self, settings: ServiceSettings, warn: Callable[[str], None] = lambda _: None):
        """Raises UserError. `warn` hears once of each setting that seems to be wrong."""
        self._is_text = settings.input_format == "text"
        self._events = EventReader.from_settings(settings)
        if self._is_text and self._events.rules != EventRules():
            raise UserError(
                "TELESCOPE_FILTER, ERASE_WHEN, DELETE_WHEN and EDIT_WHEN need records with fields."
                " Remove them, or set TELESCOPE_INPUT_FORMAT to json or registry."
            )
        self._decode = event_decoder(settings)
        self.advice = SettingAdvice(warn)

    def read(self, record: Record) -> Content:
        """With a registry it may block, and raise UserError, such as RegistryUnavailableError."""
        if record.value is None:
            return None
        source = Source(topic=record.topic, partition=record.partition, offset=record.offset)
        try:
            content = self._content(record, record.value, source)
        except BadRecordError as error:
            return DeadLetter.of(record.value, source, error)
        self.advice.count("FILTER", matched=not isinstance(content, PassedOver))
        if isinstance(content, Post):
            self.advice.count("TEXT_FIELD", matched=bool(content.text))
            # Such as an image alone. An edit that leaves no text has a verdict to replace.
            if not content.text and not isinstance(content, Edit):
                return PassedOver()
        return content

    def _content(self, record: Record, value: bytes, source: Source) -> Content:
        if self._is_text:
            time = unless_future(record.time)
            return Post(decode_text(value), id=place(source), source=source, time=time)
        return self._events.read(
            self._decode(value, record.headers),
            place(source),
            source,
            received=record.time,
            warn=lambda field, _problem: self.advice.unusable(field, place(source)),
        )
