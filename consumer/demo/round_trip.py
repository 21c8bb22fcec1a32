"""Sends posts to the service through the embedded broker, and reads their verdicts back."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, get_args

from kafka import KafkaConsumer
from pydantic import SecretStr

from consumer.demo.embedded_broker import API_VERSION, embedded_broker
from consumer.kafka.messages import Message
from consumer.kafka.polling import consumer_outside_group
from consumer.kafka.publisher import Publisher
from consumer.kafka.topics import Topics
from consumer.runtime.host import LoadDetector
from consumer.runtime.process import Process
from consumer.service.assembly import assembled
from consumer.settings import ServiceSettings
from telescope.cli.terminal import note
from telescope.post import Post
from telescope.settings import Settings
from telescope.verdict import Label, Verdict

# The broker forgets its oldest records, read or not, so no more than this is sent at a time.
MAX_UNREAD_BYTES = 4_000_000
# One key means one partition, which keeps the order.
_KEY = b"demo"


@dataclass
class RoundTrip:
    topic: str
    publisher: Publisher
    reader: KafkaConsumer
    service: Future[None]
    sent: int = 0

    def judge(self, posts: Sequence[Post]) -> Iterator[tuple[list[Post], list[Verdict]]]:
        """In order, a few at a time as they come back."""
        for group in _groups(posts):
            self.publisher.publish(Message(self.topic, _KEY, value, []) for _, value in group)
            waiting = {self.sent + index: post for index, (post, _) in enumerate(group)}
            self.sent += len(group)
            while waiting:
                judged, verdicts = [], []
                for verdict in self._poll():
                    if verdict.source and (post := waiting.pop(verdict.source.offset, None)):
                        judged.append(post)
                        own = {
                            "fields": dict(post.fields),
                            "author": post.author,
                            "time": post.time,
                        }
                        verdicts.append(verdict.model_copy(update=own))
                if judged:
                    yield judged, verdicts

    def _poll(self) -> list[Verdict]:
        if self.service.done():
            self.service.result()  # raises what stopped it
        batches = self.reader.poll(timeout_ms=500).values()
        return [Verdict.model_validate_json(each.value) for batch in batches for each in batch]


@contextmanager
def round_trip(detector_settings: Settings, load: LoadDetector) -> Iterator[RoundTrip]:
    """Blocks while the models load."""
    settings = _service_settings(detector_settings)
    [posts_topic], verdicts_topic = settings.input_topic, settings.output_topic
    process = Process(settings)  # which takes no signals: they are the caller's
    with process.parts as parts:
        broker = embedded_broker([posts_topic, verdicts_topic, settings.dead_letter_topic])
        settings.bootstrap_servers = [parts.enter_context(broker)]
        publisher = parts.enter_context(closing(Publisher(settings)))
        reader = parts.enter_context(consumer_outside_group(settings))
        with closing(Topics(settings)) as topics:
            reader.assign(topics.describe([verdicts_topic])[verdicts_topic].partitions)
        reader.seek_to_beginning()

        service = assembled(settings, load, process)
        running = parts.enter_context(ThreadPoolExecutor(1, "service")).submit(service.run)
        try:
            yield RoundTrip(posts_topic, publisher, reader, running)
        finally:
            process.health.stopping = True


def _service_settings(detector_settings: Settings) -> ServiceSettings:
    """Not read from the environment, so that the demo never touches a real cluster."""
    options = {"api_version": API_VERSION, "max_request_size": str(2 * MAX_UNREAD_BYTES)}
    record_format = {"text_field": "text", "id_field": "id", "language_field": "language"}
    # These were applied as the file was read.
    unset = dict.fromkeys(["author_field", "time_field", "filter", "erase_when", "delete_when"])
    # Every post is sent as an edit, so that one with no text gets a verdict too.
    inherited: dict[str, Any] = (
        dict(detector_settings) | record_format | unset | {"keep_fields": [], "edit_when": "@"}
    )
    return ServiceSettings.model_construct(
        **inherited,
        kafka={name: SecretStr(value) for name, value in options.items()},
        output_key="input",
        publish=frozenset(get_args(Label)),
        http_port=0,
    )


def _groups(posts: Sequence[Post]) -> Iterator[list[tuple[Post, bytes]]]:
    group: list[tuple[Post, bytes]] = []
    size = 0
    for post in posts:
        record = {"id": post.id, "text": post.text, "language": post.language}
        value = json.dumps(record, ensure_ascii=False).encode()
        if len(value) > MAX_UNREAD_BYTES:
            note(f"Post {post.id} was left out: the demo takes up to {MAX_UNREAD_BYTES:,} bytes.")
            continue
        if group and size + len(value) > MAX_UNREAD_BYTES:
            yield group
            group, size = [], 0
        group.append((post, value))
        size += len(value)
    yield group
