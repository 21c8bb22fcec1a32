"""The two steps of `watch`: one keyed by post, and one keyed by author."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

import structlog
from pydantic_core import from_json, to_json
from quixstreams import State, message_context

from consumer.watch.metrics import WatchMetrics
from telescope.accounts.entry import Entry, author_key, milliseconds, shortened
from telescope.accounts.formats import AccountReset, event_of
from telescope.accounts.history import EXPIRY_MS, History, label_of
from telescope.profiles.thresholds import AccountThresholds
from telescope.verdict import Deletion

log = structlog.get_logger()

# Stored values start with their version, so that a later release can tell them from its own.
STATE_VERSION = 1
_LONGEST_RESET = timedelta(days=36_500)


class Change(NamedTuple):
    """What the first step tells the second. It travels as a JSON list."""

    author_key: str
    author: str | None  # a deletion names none
    kind: Literal["post", "deletion", "clear", "erase"]
    detail: Any  # an entry, the digest of a post's id, or the time that a reset lasts until


class Publication(NamedTuple):
    author: str
    verdict: str | None  # None withdraws the earlier ones


class Steps:
    """Both run on the consumer's thread, and neither blocks."""

    def __init__(self, thresholds: AccountThresholds, metrics: WatchMetrics) -> None:
        self.thresholds = thresholds
        self._metrics = metrics

    def by_post(self, record: bytes | None, state: State[int, Any]) -> list[tuple[Any, ...]]:
        """Remembers each post's author, because a deletion names none. Returns `Change`s."""
        try:
            event = event_of(dict(from_json(record or b"")))
        except (TypeError, ValueError):
            place = message_context()
            log.warning("unreadable", source=f"{place.topic}:{place.partition}:{place.offset}")
            self._metrics.records["unreadable"].inc()
            return []
        if isinstance(event, Deletion):
            self._metrics.records["deletion"].inc()
            return []
        if not event.author:
            self._metrics.records["no_author"].inc()
            return []
        key = author_key(author := shortened(event.author))
        if isinstance(event, AccountReset):
            self._metrics.records["reset"].inc()
            return [(key, author, event.reset, milliseconds(event.until))]
        self._metrics.records["verdict"].inc()
        return [(key, author, "post", tuple(Entry.of(event, milliseconds(datetime.now(UTC)))))]

    def by_author(self, value: Sequence[Any], state: State[str, Any]) -> list[Publication]:
        """Publishes an author's first label, and each change of it."""
        change = Change(*value)
        self._metrics.changes.inc()
        published, author, history = _loaded(state.get_bytes("history"))
        author = change.author or author
        if change.kind == "post":
            history.add(Entry(*change.detail))
        else:
            history.reset(change.detail)

        publications = []
        if author and change.kind == "erase":
            published = None
            publications.append(Publication(author, None))
            self._metrics.published["erased"].inc()
        label = label_of(history.score(self.thresholds), self.thresholds)
        if author and label != published and (published or history.latest_time is not None):
            published = label
            verdict = history.verdict(author, self.thresholds)
            publications.append(Publication(author, verdict.to_json()))
            self._metrics.published[label].inc()
        state.set_bytes("history", _stored(published, author, history), ttl=_lifetime(history))
        return publications


def _loaded(stored: bytes | None) -> tuple[str | None, str | None, History]:
    if stored is None:
        return None, None, History()
    head, _, history = stored.partition(b"\n")
    _, published, author = from_json(head)
    return published, author, History.from_bytes(history)


def _stored(published: str | None, author: str | None, history: History) -> bytes:
    name = None if history.latest_time is None else author
    return to_json([STATE_VERSION, published, name]) + b"\n" + history.to_bytes()


def _lifetime(history: History) -> timedelta:
    """An author who was cleared for some time to come must stay so, however idle."""
    ahead = max(0, history.closed_until - milliseconds(datetime.now(UTC)))
    return timedelta(milliseconds=EXPIRY_MS) + min(timedelta(milliseconds=ahead), _LONGEST_RESET)
