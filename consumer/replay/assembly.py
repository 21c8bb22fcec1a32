"""Builds a replay from its parts, and takes them down again."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from consumer.kafka.client_errors import explained
from consumer.kafka.connecting import through_failover
from consumer.kafka.topics import Topics
from consumer.replay.bounds import Bound
from consumer.replay.republisher import Republisher
from consumer.replay.run import Replay
from consumer.replay.topic_range import TopicRange, chosen_partitions
from consumer.settings import ServiceSettings
from consumer.windows.forward_pass import ForwardPass
from telescope.cli.terminal import note

WINDOW_SECONDS = 10


@contextmanager
def assembled(
    settings: ServiceSettings,
    numbers: Sequence[int],
    start: Bound,
    stop: Bound,
    output_topic: str | None,
) -> Iterator[Replay]:
    """`numbers` are those of the partitions. With `output_topic`, evidence is written too."""
    forward = ForwardPass(settings, WINDOW_SECONDS, note)
    inputs = settings.input_topic
    outputs = list(filter(None, [output_topic, settings.evidence_topic])) if output_topic else []
    with ExitStack() as parts, explained(settings):
        with closing(Topics(settings)) as topics:
            found = through_failover(lambda: topics.describe(inputs + outputs))
        partitions = [each for name in inputs for each in chosen_partitions(found[name], numbers)]
        records = parts.enter_context(closing(TopicRange(settings, partitions, start, stop)))
        republisher = None
        if outputs:
            facts = [found[name] for name in outputs]
            republisher = Republisher(settings, forward, records, *facts)
            parts.callback(republisher.close)
        yield Replay(settings, forward, records, republisher)
