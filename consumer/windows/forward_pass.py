"""A window's way: its records are read, its posts are judged, and its outcomes are routed.

The service runs `judge` on the detector's thread, while it routes the window before.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from consumer.kafka.messages import Message
from consumer.records.outcome import Outcome, Reading
from consumer.records.reader import RecordReader
from consumer.records.record import Record
from consumer.records.wire_format import RegistryUnavailableError
from consumer.settings import ServiceSettings
from consumer.windows.format_guard import FormatGuard
from consumer.windows.pace import Pace
from consumer.windows.routing import Outputs, messages_for
from telescope.detector import Detector
from telescope.events.reader import Edit
from telescope.post import Post
from telescope.scoring.gathering import estimated_tokens


class ForwardPass:
    def __init__(self, settings: ServiceSettings, seconds: float, warn: Callable[[str], None]):
        """A window should take about `seconds` to judge. `warn` hears of doubtful settings."""
        self._settings = settings
        self.reader = RecordReader(settings, warn)
        self.guard = FormatGuard(stops=settings.stop_on_wrong_format)
        self.pace = Pace(seconds)

    def read(self, records: Iterable[Record]) -> list[Reading]:
        """The first records, as many as make a window. Raises UserError if the format is wrong.

        Raises RegistryUnavailableError only if not even the first can be read.
        """
        readings: list[Reading] = []
        tokens = 0
        for record in records:
            try:
                content = self.reader.read(record)
            except RegistryUnavailableError:
                if not readings:
                    raise
                break
            readings.append(Reading(record, content))
            tokens += estimated_tokens(content) if isinstance(content, Post) else 0
            if tokens >= self.pace.tokens:
                break
        self.guard.check(content for _, content in readings)
        return readings

    def judge(self, readings: Sequence[Reading], detector: Detector) -> list[Outcome]:
        """One outcome for each reading, in order. Blocks while the models run."""
        started = time.monotonic()
        posts = [content for _, content in readings if isinstance(content, Post)]
        verdicts = detector.detect(posts) if posts else []
        self.pace.judged(verdicts, time.monotonic() - started)
        in_turn = iter(verdicts)
        return [
            Outcome(record, next(in_turn), is_edit=isinstance(content, Edit))
            if isinstance(content, Post)
            else Outcome(record, content)
            for record, content in readings
        ]

    def route(self, outcomes: Iterable[Outcome], outputs: Outputs) -> Iterator[Message]:
        """In the order of the outcomes."""
        for outcome in outcomes:
            yield from messages_for(outcome, outputs, self._settings)
