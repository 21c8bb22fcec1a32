"""Writes a replay's outcomes to Kafka, less those that later events have overtaken."""

from collections.abc import Sequence

from consumer.kafka.publisher import Publisher
from consumer.kafka.topics import TopicFacts
from consumer.records.outcome import Outcome, Reading
from consumer.replay.later_events import Fate, LaterEvents
from consumer.replay.topic_range import TopicRange
from consumer.settings import ServiceSettings
from consumer.windows.forward_pass import ForwardPass
from consumer.windows.routing import Outputs


class Republisher:
    def __init__(
        self,
        settings: ServiceSettings,
        forward: ForwardPass,
        records: TopicRange,
        output: TopicFacts,
        evidence: TopicFacts | None = None,
    ) -> None:
        self._forward = forward
        self._output, self._evidence = output, evidence
        self._later = LaterEvents(settings, records)
        self._publisher = Publisher(settings, topics=filter(None, [output, evidence]))
        self._written = self._overtaken = 0

    def publish(self, readings: Sequence[Reading], outcomes: Sequence[Outcome]) -> None:
        """Returns when the broker has acknowledged all."""
        self._later.catch_up()  # for each window, because the service goes on meanwhile
        fates = list(zip(outcomes, map(self._later.fate_of, readings), strict=True))
        standing = [outcome for outcome, fate in fates if fate is Fate.STANDS]
        # An account is judged by all that it posted, and what replaces a verdict follows it there.
        evidence = [outcome for outcome, fate in fates if fate is not Fate.GONE]
        verdicts = list(self._forward.route(standing, Outputs(verdicts=self._output)))
        self._publisher.publish(
            [*verdicts, *self._forward.route(evidence, Outputs(evidence=self._evidence))]
        )
        self._written += len(verdicts)
        self._overtaken += len(outcomes) - len(standing)

    def summary(self) -> str:
        line = f"Written to {self._output.name}, as TELESCOPE_PUBLISH chooses: {self._written:,}."
        if self._overtaken:
            line += f" Since edited or deleted, and so left out: {self._overtaken:,}."
        return line

    def close(self) -> None:
        self._later.close()
        self._publisher.close()
