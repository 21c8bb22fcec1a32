"""The one batcher: callers that wait at the same time share rounds of about one batch each."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from telescope.errors import CancelledError
from telescope.monitor import BatchReport, Monitor
from telescope.post import Post
from telescope.settings import BatchLimits
from telescope.verdict import Verdict

Result = TypeVar("Result")

# Near the truth for prose. No text has over one token a byte, so none costs over three times this.
BYTES_PER_TOKEN = 3
_FEWEST_TOKENS = 16  # even an empty post takes time
# Paused work starts again from the results that the detector remembers, and those can be forgotten.
_MOST_PAUSES = 200


def estimated_tokens(post: Post) -> int:
    return max(_FEWEST_TOKENS, len(post.text.encode(errors="replace")) // BYTES_PER_TOKEN)


class _Piece(NamedTuple):
    """One post of a call, or the whole of a job, whose cost is unknown."""

    tokens: float
    place: int


@dataclass(eq=False)
class _Call:
    pieces: deque[_Piece]
    posts: Sequence[Post] = ()
    job: Callable[[], Any] | None = None
    is_wanted: Callable[[], bool] = lambda: True
    pauses_left: int = _MOST_PAUSES
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    arrived_at: float | None = field(default_factory=time.monotonic)  # until its first round
    future: Future[Any] = field(default_factory=Future)

    def __post_init__(self) -> None:
        self.tokens_left = sum(piece.tokens for piece in self.pieces)

    @property
    def abandoned(self) -> bool:
        return self.future.cancelled() or not self.is_wanted()


_Round = dict[_Call, int]  # how many of each call's next pieces


class Gatherer(Monitor):
    """Runs `detect` and jobs on one thread. Cancel a future to drop its work.

    Two kinds of round alternate. One answers the cheapest calls whole, so that they wait for no
    other. One takes a post from each call in turn, so that every call moves. As the detector's
    monitor, it also pauses a long post or a job between two batches, to let a cheaper call pass.
    """

    def __init__(
        self,
        detect: Callable[[list[Post]], list[Verdict]],
        batch_tokens: int | None = None,
        *,
        most_posts: float = math.inf,
        wait_seconds: float = 0,
        waited: Callable[[float], None] = lambda seconds: None,
    ) -> None:
        """A round that has room waits `wait_seconds` for more callers. `waited` hears how long
        each `submit` waited for its first round."""
        self._detect = detect
        self._batch_tokens = BatchLimits.of(tokens=batch_tokens).tokens
        self._most_posts = most_posts
        self._wait_seconds = wait_seconds
        self._waited = waited
        self._calls: list[_Call] = []  # in the order of their turns
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="telescope")
        self._round: _Round = {}
        self._cheapest_next = self._has_moved = self._interrupted = False

    def submit(self, posts: Sequence[Post]) -> Future[list[Verdict]]:
        # By length, so that a model that pads gets posts that are alike.
        pieces = sorted(_Piece(estimated_tokens(post), at) for at, post in enumerate(posts))
        call = _Call(deque(pieces), posts)
        if posts:
            self._add(call)
        else:
            call.future.set_result([])
        return call.future

    def run(
        self, job: Callable[[], Result], is_wanted: Callable[[], bool] = lambda: True
    ) -> Future[Result]:
        """A job has a round to itself. If it is paused for a `submit`, it is called again."""
        return self._add(_Call(deque([_Piece(math.inf, 0)]), job=job, is_wanted=is_wanted))

    def run_next(self, job: Callable[[], Result]) -> Future[Result]:
        """Ahead of all that waits, and with no pause."""
        return self._add(_Call(deque([_Piece(math.inf, 0)]), job=job, pauses_left=0), first=True)

    def close(self) -> None:
        """Cancels every call. Does not wait for the batch in hand."""
        with self._lock:
            calls = list(self._calls)
        for call in calls:
            call.future.cancel()

    def scored(self, batch: BatchReport) -> None:
        self._batch_tokens = batch.limits.tokens
        self._has_moved = True

    def should_stop(self) -> bool:
        abandoned = bool(self._round) and all(call.abandoned for call in self._round)
        self._interrupted = abandoned or self._should_pause()
        return self._interrupted

    def _should_pause(self) -> bool:
        if not self._has_moved or len(self._round) != 1:
            return False
        [call] = self._round
        tokens = call.pieces[0].tokens
        if tokens <= self._batch_tokens or call.pauses_left <= 0:
            return False
        with self._lock:
            return any(other.tokens_left < tokens for other in self._cheap_calls())

    def _add(self, call: _Call, first: bool = False) -> Future[Any]:
        with self._lock:
            self._calls.insert(0 if first else len(self._calls), call)
        self._thread.submit(self._serve)
        return call.future

    def _serve(self) -> None:
        while chosen := self._next_round():
            self._play(chosen)

    def _next_round(self) -> _Round:
        if self._wait_seconds and self._calls and self._tokens_waiting() < self._batch_tokens:
            time.sleep(self._wait_seconds)  # callers who were just answered ask again at once
        for call in [call for call in list(self._calls) if call.abandoned]:
            call.future.cancel()
            self._finish(call)
        crowded = self._tokens_waiting() > self._batch_tokens
        with self._lock:
            if not self._calls:
                return {}
            cheapest = self._cheapest_next and crowded and self._calls[0].pauses_left > 0
            chosen = self._cheapest() if cheapest else {}
            self._cheapest_next = not chosen
            return chosen or self._in_turn()

    def _tokens_waiting(self) -> float:
        with self._lock:
            return sum(call.tokens_left for call in self._calls)

    def _cheap_calls(self) -> list[_Call]:
        """Those whose posts one round can answer."""
        return [
            call
            for call in self._calls
            if not call.job and (len(call.pieces) == 1 or call.tokens_left <= self._batch_tokens)
        ]

    def _cheapest(self) -> _Round:
        """Half a batch, so that this round, a turn and the next such round take two."""
        chosen: _Round = {}
        tokens = posts = 0.0
        for call in sorted(self._cheap_calls(), key=attrgetter("tokens_left")):
            tokens, posts = tokens + call.tokens_left, posts + len(call.pieces)
            if chosen and (tokens > self._batch_tokens / 2 or posts > self._most_posts):
                break
            chosen[call] = len(call.pieces)
        return chosen

    def _in_turn(self) -> _Round:
        """The first call always gets a piece, even one that is larger than a batch."""
        chosen: _Round = {}
        turns, tokens, posts = deque(self._calls), 0.0, 0
        while turns and posts < self._most_posts:
            call = turns.popleft()
            piece = call.pieces[taken := chosen.get(call, 0)]
            if not chosen or tokens + piece.tokens <= self._batch_tokens:
                chosen[call] = taken + 1
                tokens, posts = tokens + piece.tokens, posts + 1
                if taken + 1 < len(call.pieces):
                    turns.append(call)
        return chosen

    def _play(self, chosen: _Round) -> None:
        self._round, self._has_moved, self._interrupted = chosen, False, False
        first = next(iter(chosen))
        try:
            if first.job:
                self._finish(first, first.job())
            else:
                self._judge(chosen)
        except CancelledError as error:
            if self._interrupted:  # it keeps its turn
                first.pauses_left -= 1
                self._cheapest_next = True
            else:
                for call in chosen:
                    self._finish(call, error=error)
        except Exception as error:
            if len(chosen) == 1:
                self._finish(first, error=error)
            else:  # each alone, so that one caller's post cannot fail another's
                for call, count in chosen.items():
                    self._play({call: count})
        finally:
            self._round = {}

    def _judge(self, chosen: _Round) -> None:
        for call in chosen:
            if call.arrived_at is not None:
                self._waited(time.monotonic() - call.arrived_at)
                call.arrived_at = None
        places = [(call, call.pieces[at].place) for call in chosen for at in range(chosen[call])]
        verdicts = self._detect([call.posts[place] for call, place in places])
        with self._lock:
            for (call, place), verdict in zip(places, verdicts, strict=True):
                call.verdicts[place] = verdict
                call.tokens_left -= call.pieces.popleft().tokens
            self._calls.sort(key=lambda call: call in chosen)  # to the back
        for call in chosen:
            if not call.pieces:
                self._finish(call, [call.verdicts[at] for at in range(len(call.posts))])

    def _finish(self, call: _Call, result: Any = None, error: Exception | None = None) -> None:
        with self._lock:
            self._calls.remove(call)
        if call.future.set_running_or_notify_cancel():
            if error:
                call.future.set_exception(error)
            else:
                call.future.set_result(result)
