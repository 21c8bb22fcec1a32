"""Reads the records of the next window, and says where that window ends."""

from consumer.records.pace import estimated_tokens
from consumer.records.reader import Content, Record, RecordReader
from consumer.records.wire_format import RegistryUnavailableError


class Selection:
    """For one window. `contents` has an entry for each record that it has admitted."""

    def __init__(self, reader: RecordReader, most_tokens: int) -> None:
        self._reader = reader
        self._tokens_left = most_tokens
        self.contents: list[Content] = []
        self.registry_problem: str | None = None

    def admit(self, record: Record) -> bool:
        """False once the window has its tokens, and while the record's schema cannot be had."""
        if self._tokens_left <= 0:
            return False
        try:
            content = self._reader.read(record)
        except RegistryUnavailableError as error:
            self.registry_problem = str(error)
            return False
        self.contents.append(content)
        self._tokens_left -= estimated_tokens(content)
        return True
