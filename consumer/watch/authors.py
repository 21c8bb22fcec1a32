"""The second step of `watch`: applies a batch of changes, and publishes what they change."""

from collections import defaultdict
from collections.abc import Iterable

from consumer.watch import version_1
from consumer.watch.author import Author
from consumer.watch.changes import Change
from consumer.watch.outbox import Outbox
from consumer.watch.store import Store
from telescope.accounts.entry import Entry
from telescope.accounts.history import label_of
from telescope.profiles.thresholds import AccountThresholds
from telescope.review.suspects import suspect_account


class Authors:
    """Runs on the consumer's thread, and never blocks."""

    def __init__(self, thresholds: AccountThresholds, outbox: Outbox) -> None:
        self.thresholds = thresholds
        self._outbox = outbox

    def apply(self, changes: Iterable[Change], store: Store) -> None:
        """Each author is loaded, judged and stored once."""
        of_author = defaultdict(list)
        for change in changes:
            of_author[change.key].append(change)
        for key, own in of_author.items():
            stored = store.get(key)
            author = _loaded(key, stored, store) if stored else Author()
            if stored and author.expires <= own[0].written:
                self._forget(author)
                author = Author()
            for change in own:
                self._apply(change, author)
                if change.kind == "erase":
                    store.purge_soon(key)
            self._judge(author)
            if self._outbox.review:
                self._tell_desk(own[0].author, author)
            store.put(key, author.to_bytes())

    def sweep(self, store: Store, now: int, count: int) -> None:
        """Looks at the next `count` authors: forgets the idle, and migrates those of version 1."""
        for key, stored in store.next_items(count):
            author = _loaded(key, stored, store)
            if author.expires <= now:
                self._forget(author)
                store.delete(key)
            elif version_1.is_stored_author(stored):
                if author.history.latest_time is None:
                    self._forget(author)  # version 1 erased no post that was dated in the future
                self._judge(author)
                store.put(key, author.to_bytes())

    def _apply(self, change: Change, author: Author) -> None:
        author.name = change.author
        if change.kind == "post":
            author.history.add(Entry(*change.detail))
        else:
            author.history.reset(change.detail)
        if change.kind == "erase":
            author.published = None
            self._outbox.withdraw_verdict(change.author, "erased")
        author.seen(change.written)

    def _judge(self, author: Author) -> None:
        """Publishes an author's first label, and each change of it."""
        history, people = author.history, self.thresholds
        if author.name is None or (not author.published and history.latest_time is None):
            return
        if (label := label_of(history.score(people), people)) != author.published:
            author.published = label
            self._outbox.publish_verdict(history.verdict(author.name, people))

    def _tell_desk(self, name: str, author: Author) -> None:
        if suspect := suspect_account(name, author.history, self.thresholds):
            self._outbox.offer(suspect)
        elif author.suspect:
            self._outbox.withdraw_suspect("account", name)
        author.suspect = suspect is not None

    def _forget(self, author: Author) -> None:
        if author.name and author.published:
            author.published = None
            self._outbox.withdraw_verdict(author.name, "forgotten")


def _loaded(key: str, stored: bytes, store: Store) -> Author:
    if version_1.is_stored_author(stored):
        return version_1.stored_author(stored, store.expiry(key))
    return Author.from_bytes(stored)
