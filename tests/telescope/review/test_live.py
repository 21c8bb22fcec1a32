from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import from_json, to_json

from telescope.accounts.entry import DAY_MS, NO_TIME, milliseconds
from telescope.accounts.score import CAUTIOUS
from telescope.review import Review
from telescope.review.live import LiveQueue
from telescope.review.suspects import Suspect, SuspectPost
from tests.support.made_up_accounts import START, people
from tests.support.made_up_days import (
    MINUTE,
    as_replayed,
    as_they_are_written,
    published_live,
    random_day,
)

MIDNIGHT = milliseconds(START)
HOUR = 60 * MINUTE


class Restarting:
    """A queue that is stored and loaded again around every call, as JSON where it travels."""

    def __init__(self, per_day):
        self.per_day, self.last_cases, self.stored = per_day, {}, None

    def __getattr__(self, method):
        def call(*arguments):
            queue = LiveQueue(self.per_day, "en", self.last_cases, self.stored)
            result = getattr(queue, method)(*arguments)
            self.stored, self.last_cases = queue.to_bytes(), from_json(to_json(self.last_cases))
            return result

        return call

    def run(self, start, seconds):
        return [case for n in range(0, seconds, 5) for case in self.release(start + n * 1000)]


def account(name, score, time):
    suspect = Suspect("account", name, time, score, [SuspectPost(f"{name}-0", time, 3.0)])
    return Suspect.from_json(from_json(to_json(suspect)))


@pytest.mark.parametrize("per_day", [1, 10])
def test_the_first_suspect_goes_out_at_once_and_only_once(per_day):
    queue, now = Restarting(per_day), MIDNIGHT + MINUTE
    queue.offer(account("bot", 4, now), now)

    assert [case.id for case in queue.release(now)] == ["2026-01-01/bot"]
    queue.offer(account("bot", 5, now + DAY_MS), now + DAY_MS)
    assert queue.run(now + DAY_MS, 60) == []


def test_a_burst_leaves_places_for_later_and_the_rest_goes_out_by_the_end_of_the_day():
    queue, now = Restarting(20), MIDNIGHT + 9 * HOUR
    for n in range(100):
        queue.offer(account(f"burst{n}", 4 + n / 100, now), now)
    early = queue.release(now)
    queue.offer(account("evening", 9, now + 9 * HOUR), now + 9 * HOUR)
    later = queue.release(now + 9 * HOUR)
    cases = early + later + queue.release(MIDNIGHT + DAY_MS)

    assert 1 < len(early) < 10
    assert (early[0].author, later[0].author) == ("burst99", "evening")
    assert [case.rank for case in cases] == list(range(1, 21))


def test_a_backlog_in_any_order_is_ranked_together():
    queue, now = Restarting(5), MIDNIGHT + 90 * DAY_MS
    for n in range(20):
        queue.offer(account(f"u{n}", 4 + n, MIDNIGHT + (20 - n) * HOUR), now := now + 1000)
        assert queue.release(now) == []

    cases = queue.run(now, 60)

    assert [case.id for case in cases] == [f"2026-01-01/u{n}" for n in range(19, 14, -1)]


def test_a_stream_that_always_lags_still_gets_cases_within_minutes():
    queue, cases = Restarting(50), []
    for now in range(MIDNIGHT + 12 * HOUR, MIDNIGHT + 12 * HOUR + 130_000, 5000):
        queue.offer(account(f"u{now}", 4, now - HOUR), now)
        cases += queue.release(now)

    assert 10 < len(cases) < 25


def test_an_erased_author_leaves_no_name_and_their_cases_can_be_withdrawn():
    queue, now = Restarting(1), MIDNIGHT + HOUR
    for name, score in (("first", 5), ("second", 4)):
        queue.offer(account(name, score, now), now)
    [case] = queue.release(now)

    assert (queue.erase("first"), queue.erase("second")) == ([case.id], [])
    assert LiveQueue(1, "en", {}, queue.stored).waiting == 0
    assert "first" not in str(queue.last_cases)


def test_the_state_does_not_grow_with_a_burst():
    queue = LiveQueue(10, "en", {})
    for n in range(3000):
        queue.offer(account(f"u{n}", 4 + n / 1000, MIDNIGHT), MIDNIGHT)

    assert LiveQueue(10, "en", {}, queue.to_bytes()).waiting == 210


TIMES = st.one_of(st.just(NO_TIME), st.integers(MIDNIGHT - 12 * DAY_MS, MIDNIGHT + DAY_MS))


@given(st.lists(st.tuples(TIMES, st.integers(3, 9), st.booleans()), max_size=25), st.integers(1, 2))
def test_no_day_passes_its_budget_whatever_the_order(offers, per_day):
    queue, now, cases = LiveQueue(per_day, "en", {}), MIDNIGHT, []
    for n, (time, score, pause) in enumerate(offers * 2):
        queue.offer(account(f"u{n}", score, time), now)
        for _ in range(10 * pause):
            cases += queue.release(now := now + 5000)

    assert max(Counter(case.day for case in cases).values(), default=0) <= per_day


@pytest.mark.parametrize(
    ("arrival", "generated"),
    [(as_replayed, 150), (as_they_are_written, 80), (as_they_are_written, 20)],
)
def test_a_first_day_shares_most_of_its_cases_with_the_review_of_that_day(arrival, generated):
    chance = np.random.default_rng(0)
    accounts = {f"person{n}": own for n, own in enumerate(people(200, 4))}
    for n in range(generated):
        accounts[f"bot{n}"] = chance.normal(chance.normal(3, 0.6), 1, chance.integers(1, 9))
    verdicts = random_day(accounts, chance)
    (review := Review(40)).add(verdicts)

    best = {case.id for case in review.cases(CAUTIOUS) if case.rank}
    live = {case.id for case in published_live(arrival(verdicts), 40, CAUTIOUS)}

    assert len(live & best) >= 0.8 * max(len(live), len(best)) > 0
