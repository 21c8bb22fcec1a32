"""The batcher, around a detector whose clock is the tokens that it has scored."""

import threading
from concurrent.futures import wait

import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope import Post
from telescope.errors import CancelledError
from telescope.monitor import BatchReport
from telescope.scoring.gathering import BYTES_PER_TOKEN, Gatherer, estimated_tokens
from telescope.settings import BatchLimits

BATCH = 1024
EXPLANATION = 10 * BATCH


def posts(name, *lengths):
    return [Post("x" * BYTES_PER_TOKEN * n, id=f"{name}-{at}") for at, n in enumerate(lengths)]


class Bench:
    """A verdict is the post's id. Like the real detector, it remembers what it has scored."""

    def __init__(self, **options):
        self.gatherer = Gatherer(self.detect, BATCH, **options)
        self.clock, self.rounds, self.remembered = 0, [], {}
        self.after_batch = lambda: None
        self._gate = threading.Event()
        self.gatherer.run_next(self._gate.wait)

    def finish(self, futures):
        self._gate.set()
        assert not wait(futures, 60).not_done

    def detect(self, posts):
        self.rounds.append([post.id for post in posts])
        self.score(tuple(self.rounds[-1]), sum(map(estimated_tokens, posts)))
        if any("poison" in post.id for post in posts):
            raise KeyError
        return [post.id for post in posts]

    def score(self, key, tokens):
        while left := tokens - self.remembered.get(key, 0):
            if self.gatherer.should_stop():
                raise CancelledError
            batch = min(left, BATCH)
            self.clock += batch
            self.gatherer.scored(BatchReport(1, batch, 0, 0, 0, BatchLimits.of(tokens=BATCH)))
            self.remembered[key] = self.remembered.get(key, 0) + batch
            self.after_batch()

    def start(self, name, request):
        if request == "explain":
            return self.gatherer.run(lambda: self.score(name, EXPLANATION))
        return self.gatherer.submit(posts(name, *request))


REQUESTS = st.lists(
    st.just("explain") | st.lists(st.sampled_from([16, 100, 700, 3000]), max_size=30), max_size=8
)


@given(REQUESTS, st.integers(1, 40))
def test_every_post_is_scored_once_and_answered_in_order(requests, most_posts):
    bench = Bench(most_posts=most_posts)
    futures = [bench.start(*each) for each in enumerate(requests)]
    bench.finish(futures)
    for name, (request, future) in enumerate(zip(requests, futures, strict=True)):
        if request != "explain":
            assert future.result() == [post.id for post in posts(name, *request)]
    assert bench.clock == sum(EXPLANATION if each == "explain" else sum(each) for each in requests)
    for ids in bench.rounds:
        assert len(ids) <= most_posts or len({each.split("-")[0] for each in ids}) == 1


@given(REQUESTS, st.integers(1, 12))
def test_one_short_post_waits_for_no_more_than_two_batches_whatever_else_waits(requests, arrival):
    bench, clocks, late, waits = Bench(), [0], [], []

    def arrive():
        clocks.append(bench.clock)
        if len(clocks) == arrival + 1:  # at the start of the batch that has just ended
            late.append(bench.start("late", [16]))
            late[0].add_done_callback(lambda _: waits.append(bench.clock - clocks[arrival - 1]))

    bench.after_batch = arrive
    bench.finish([bench.start(*each) for each in enumerate([[3000] * 5, *requests])])
    bench.finish(late)
    assert waits[0] <= 2 * BATCH


def test_short_posts_that_never_stop_coming_cannot_starve_long_work():
    bench = Bench()
    long = [bench.start("job", "explain"), bench.start("bulk", [3000, 700, 700])]

    def keep_coming():
        if not all(future.done() for future in long) and bench.clock < 1000 * BATCH:
            bench.start(f"short{bench.clock}", [16])

    bench.after_batch = keep_coming
    bench.finish(long)
    assert bench.clock < 20 * BATCH


def test_large_calls_share_each_round():
    bench = Bench()
    bench.finish([bench.start(name, [256] * 8) for name in "ab"])
    assert bench.rounds[:2] == [["a-0", "a-1", "b-0", "b-1"], ["a-2", "a-3", "b-2", "b-3"]]


def test_a_post_that_raises_fails_only_its_own_call():
    bench = Bench()
    futures = [bench.start(name, [16]) for name in ("a", "poison", "b")]
    bench.finish(futures)
    assert (futures[0].result(), futures[2].result()) == (["a-0"], ["b-0"])
    with pytest.raises(KeyError):
        futures[1].result()


def test_cancelled_work_stops_before_its_next_batch():
    bench = Bench()
    running, waiting = bench.start("running", [3000, 3000]), bench.start("waiting", "explain")
    bench.after_batch = bench.gatherer.close
    bench.finish([running, waiting])
    assert (running.cancelled(), waiting.cancelled(), bench.clock) == (True, True, BATCH)
