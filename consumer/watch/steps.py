"""The way through `watch`: evidence → a change of an author → account verdict, suspect → case."""

from typing import Any

import structlog
from quixstreams import message_context
from quixstreams.models import Topic, TopicConfig
from quixstreams.sinks import SinkBatch

from consumer.watch.authors import Authors
from consumer.watch.by_author import by_author
from consumer.watch.changes import Change, change_of, clock, event_in, written_at
from consumer.watch.desk import Desk
from consumer.watch.metrics import WatchMetrics
from consumer.watch.outbox import Outbox, ReviewTopics
from consumer.watch.settings import WatchSettings
from consumer.watch.store import Stores
from consumer.watch.stream import Stream
from telescope.accounts import AccountReset
from telescope.accounts.entry import shortened
from telescope.profiles.thresholds import AccountThresholds
from telescope.review.suspects import suspect_post
from telescope.verdict import Deletion, Verdict

log = structlog.get_logger()

# After this many ticks with no record, the stream has been read up to the present.
_QUIET_TICKS = 10
_SWEPT_PER_TICK = 1000


class Steps:
    """Makes the topics that it lacks. Everything else runs on the stream's thread."""

    def __init__(
        self,
        settings: WatchSettings,
        stream: Stream,
        thresholds: AccountThresholds,
        metrics: WatchMetrics,
    ) -> None:
        self._settings, self._metrics = settings, metrics
        self._read_up_to = self._quiet_ticks = 0
        evidence = stream.topic(settings.watched_topic, value_deserializer="bytes")
        changes = stream.dataframe(evidence).apply(self._read, metadata=True, expand=True)
        self._author_stores = Stores(by_author(stream, changes, self._apply))

        review = None
        self._desk: Desk | None = None
        self._desk_stores: Stores | None = None
        if settings.review_topic:
            desk_topic = _desk_topic(stream, evidence)
            review = ReviewTopics(desk_topic.name, settings.review_topic)
            self._desk_stores = Stores(suspects := stream.dataframe(desk_topic))
            stream.in_batches(suspects, self._queue)
        self._outbox = Outbox(stream.send, metrics, settings.account_topic, review)
        self.authors = Authors(thresholds, self._outbox)

    def tick(self) -> None:
        """What is due whether or not records come: purging, forgetting, and cases that waited."""
        self._quiet_ticks += 1
        if self._quiet_ticks > _QUIET_TICKS:
            self._read_up_to = clock()
        for stores in filter(None, (self._author_stores, self._desk_stores)):
            stores.purge()
        assigned = self._author_stores.assigned().values()
        for store in assigned:
            self.authors.sweep(store, self._read_up_to, max(1, _SWEPT_PER_TICK // len(assigned)))
        if desk := self._own_desk():
            desk.tick()
            budget = self._settings.reviews_per_day or 0
            self._metrics.show_queue(budget, desk.queue.spent(clock()), desk.queue.waiting)
        else:
            self._metrics.show_queue(0, 0, 0)

    def _read(self, record: bytes | None, _key: Any, timestamp: int, _headers: Any) -> list[Change]:
        self._quiet_ticks = 0
        counts = self._metrics.records
        match event := event_in(record):
            case Verdict() | AccountReset() if event.author:
                counts["verdict" if isinstance(event, Verdict) else "reset"].inc()
                return [change_of(event, written_at(timestamp))]
            case Verdict():
                counts["no_author"].inc()
                if self._outbox.review and (suspect := suspect_post(event, clock())):
                    self._outbox.offer(suspect)
            case Deletion():  # its evidence goes on counting, but there is nothing left to read
                counts["deletion"].inc()
                self._outbox.withdraw_suspect("post", shortened(event.id))
            case _:
                counts["unreadable"].inc()
                place = message_context()
                log.warning("unreadable", source=f"{place.topic}:{place.partition}:{place.offset}")
        return []

    def _apply(self, changes: list[Change], partition: int) -> None:
        self.authors.apply(changes, self._author_stores.assigned()[partition])
        self._metrics.changes.inc(len(changes))
        self._read_up_to = max([self._read_up_to, *(change.written for change in changes)])
        self._quiet_ticks = 0

    def _queue(self, batch: SinkBatch) -> None:
        desk = self._own_desk()
        assert desk, "a batch comes only from an assigned partition"
        desk.take(each.value for each in batch)

    def _own_desk(self) -> Desk | None:
        """None unless this instance has the desk's partition."""
        store = self._desk_stores.assigned().get(0) if self._desk_stores else None
        if store is None:
            self._desk = None
        elif self._desk is None or self._desk.store is not store:
            per_day, language = self._settings.reviews_per_day, self._settings.summary_language
            self._desk = Desk(store, per_day or 0, language, self._outbox)
        return self._desk


def _desk_topic(stream: Stream, evidence: Topic) -> Topic:
    """It has one partition, so that one instance keeps the budget for all."""
    config = TopicConfig(1, evidence.broker_config.replication_factor, {})
    return stream.own_topics.repartition_topic(
        "review", evidence.name, config, key_deserializer="str"
    )
