"""Admits requests by their work, and hands them to the detector's host."""

import asyncio
from bisect import bisect_left
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from consumer.api.metrics import ApiMetrics
from consumer.api.refusals import RefusedError
from consumer.api.settings import ApiSettings
from consumer.runtime.host import DetectorFailedError, DetectorHost
from telescope.post import Post
from telescope.scoring.gathering import estimated_tokens

# The most tokens of a small and of a medium request. Each size has a queue of its own, so that
# larger requests cannot crowd it out.
SIZES = (1024, 16_384)
_EXPLANATION_COST = 8  # it scores its text again without each sentence
_BODY_BYTES_AS_A_TOKEN = 16  # a long id costs no scoring, but it takes memory


@dataclass
class Call:
    """A request that has been read."""

    posts: list[Post]
    body_bytes: int
    explain: bool = False


@dataclass
class _Queue:
    posts: int = 0
    tokens: int = 0


class Calls:
    """Used only on the event loop."""

    def __init__(self, settings: ApiSettings, host: DetectorHost, metrics: ApiMetrics) -> None:
        self._settings = settings
        self._host = host
        self._queues = [_Queue() for _ in range(len(SIZES) + 1)]
        self.metrics = metrics
        metrics.queue_posts.set_function(lambda: sum(queue.posts for queue in self._queues))
        metrics.queue_tokens.set_function(lambda: sum(queue.tokens for queue in self._queues))

    def check_loaded(self) -> None:
        if not self._host.loaded:
            raise RefusedError("loading", "The models are loading. Try again shortly.")

    async def answer(self, call: Call) -> Any:
        """The verdicts or the explanation. Raises RefusedError. Cancel it to drop the call."""
        with self._admitted(call):
            answer = asyncio.wrap_future(self._submit(call))
            try:
                await asyncio.wait([answer])
            finally:
                answer.cancel()
        if answer.cancelled():  # by the host, at the end of the drain
            raise RefusedError("stopping", "The server is stopping. Send it again.")
        if isinstance(answer.exception(), DetectorFailedError):
            raise RefusedError("detector_failed", "The detector failed. See the log.")
        return answer.result()

    def _submit(self, call: Call) -> Future[Any]:
        if call.explain:
            return self._host.run(lambda detector: detector.explain(call.posts[0]))
        return self._host.detect(call.posts)

    @contextmanager
    def _admitted(self, call: Call) -> Iterator[None]:
        cost = _EXPLANATION_COST if call.explain else 1
        posts, tokens = cost * len(call.posts), cost * sum(map(estimated_tokens, call.posts))
        tokens = max(tokens, call.body_bytes // _BODY_BYTES_AS_A_TOKEN)
        size = bisect_left(SIZES, tokens)
        queue = self._queues[max(size, 1) if call.explain else size]
        _check_room(queue.posts, posts, self._settings.api_queue_posts, "posts")
        _check_room(queue.tokens, tokens, self._settings.api_queue_tokens, "tokens")
        queue.posts += posts
        queue.tokens += tokens
        try:
            yield
        finally:
            queue.posts -= posts
            queue.tokens -= tokens


def _check_room(held: int, asked: int, limit: int, unit: str) -> None:
    """An empty queue takes any request, or one could be refused for ever."""
    if held and held + asked > limit:
        raise RefusedError(
            "queue_full",
            f"The server is busy: {held:,} {unit} are in its queue, and the limit is {limit:,}."
            " Try again shortly, or send less at a time.",
        )
