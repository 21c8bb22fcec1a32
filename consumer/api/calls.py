"""The bounded queue of accepted requests, from which the worker takes those that share batches."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from consumer.api.refusals import RefusedError
from telescope.post import Post

EXPLANATION_POSTS = 8  # an explanation scores its text again without each sentence
# So that a short post does not wait for many long ones that arrived after it.
_GROUP_CHARACTERS = 100_000


@dataclass(eq=False)
class Call:
    """`answer` gets the verdicts, the explanation or a RefusedError. Cancel it to drop the call."""

    posts: list[Post]
    explain: bool = False
    answer: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    arrived_at: float = field(default_factory=monotonic)

    def __post_init__(self) -> None:
        self.characters = sum(len(post.text) for post in self.posts)
        self.size = EXPLANATION_POSTS if self.explain else len(self.posts)

    def resolve(self, result: Any) -> None:
        if not self.answer.done():
            self.answer.set_result(result)


class CallQueue:
    """First come, first served. Used only on the event loop."""

    def __init__(self, max_posts: int) -> None:
        self._max_posts = max_posts
        self._calls: dict[Call, None] = {}  # in order; a call stays while it is being scored
        self.posts = 0
        self.changed = asyncio.Event()

    def check_room(self, posts: int = 1) -> None:
        """An empty queue takes any request, or one could be refused for ever."""
        if self._calls and self.posts + posts > self._max_posts:
            raise RefusedError(
                "queue_full",
                f"The server is busy: {self.posts:,} posts are in its queue, and the limit is"
                f" {self._max_posts:,}. Try again shortly.",
            )

    @contextmanager
    def holding(self, call: Call) -> Iterator[None]:
        """Raises RefusedError. A call that has no answer when the block ends is dropped."""
        self.check_room(call.size)
        self._calls[call] = None
        self.posts += call.size
        self.changed.set()
        try:
            yield
        finally:
            call.answer.cancel()
            del self._calls[call]
            self.posts -= call.size

    def next_group(self, max_posts: int) -> tuple[list[Call], bool]:
        """The oldest calls that can be scored together, and whether there is room for more."""
        group: list[Call] = []
        posts = characters = 0
        for call in self.unanswered():
            posts += call.size
            characters += call.characters
            if group and (call.explain or posts > max_posts or characters > _GROUP_CHARACTERS):
                return group, False
            group.append(call)
            if call.explain:
                return group, False
        return group, posts < max_posts

    def unanswered(self) -> Iterator[Call]:
        return (call for call in self._calls if not call.answer.done())
