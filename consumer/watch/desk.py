"""The third step of `watch`: keeps the day's budget of cases, in a single partition."""

from collections.abc import Iterable, Sequence
from itertools import count, takewhile
from typing import Any

from pydantic_core import from_json, to_json

from consumer.watch.changes import clock
from consumer.watch.outbox import Outbox
from consumer.watch.store import Store
from telescope.accounts.history import EXPIRY_MS
from telescope.review.live import LiveQueue
from telescope.review.suspects import Suspect
from telescope.verdict import SummaryLanguage

# The queue is stored in pieces, since a large budget's would not fit in a record of the changelog.
_PIECE = "0-queue-"
_PIECE_BYTES = 512 * 1024
_SWEPT_PER_TICK = 100


class _LastCases:
    """By a digest of the author or the post. Each is forgotten when an idle author would be."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, key: str, /) -> Sequence[Any] | None:
        stored = self._store.get(_digest_first(key))
        return from_json(stored)[1] if stored else None

    def __setitem__(self, key: str, value: Any, /) -> None:
        self._store.put(_digest_first(key), to_json([clock() + EXPIRY_MS, value]))

    def sweep(self) -> None:
        for key, stored in self._store.next_items(_SWEPT_PER_TICK):
            if not key.startswith(_PIECE) and from_json(stored)[0] <= clock():
                self._store.delete(key)


def _digest_first(key: str) -> str:
    kind, _, digest = key.partition(":")
    return f"{digest}-{kind}"


class Desk:
    """For one assignment of the partition. The budget commits with the cases that spend it."""

    def __init__(
        self, store: Store, per_day: int, language: SummaryLanguage, outbox: Outbox
    ) -> None:
        self.store = store
        self._outbox = outbox
        self._last_cases = _LastCases(store)
        pieces = list(takewhile(bool, (store.get(f"{_PIECE}{number}") for number in count())))
        self._pieces = len(pieces)
        stored = b"".join(filter(None, pieces))
        self.queue = LiveQueue(per_day, language, self._last_cases, stored)

    def take(self, messages: Iterable[Sequence[Any]]) -> None:
        """What `Outbox` sent."""
        waiting, offered = self.queue.waiting, False
        for action, *details in messages:
            if action == "offer":
                self.queue.offer(Suspect.from_json(details[0]), clock())
                offered = True
            elif action == "withdraw":
                self.queue.withdraw(*details)
            else:
                for case_id in self.queue.erase(details[0]):
                    self._outbox.withdraw_case(case_id)
                self.store.purge_soon(_PIECE)
        if offered or self.queue.waiting != waiting:
            self._save()

    def tick(self) -> None:
        waiting = self.queue.waiting
        cases = self.queue.release(clock())
        for case in cases:
            self._outbox.publish_case(case)
        if cases or self.queue.waiting != waiting:
            self._save()
        self._last_cases.sweep()

    def _save(self) -> None:
        stored = self.queue.to_bytes()
        starts = range(0, len(stored), _PIECE_BYTES)
        for number, start in enumerate(starts):
            self.store.put(f"{_PIECE}{number}", stored[start : start + _PIECE_BYTES])
        for number in range(len(starts), self._pieces):
            self.store.delete(f"{_PIECE}{number}")
        self._pieces = len(starts)
