"""The steps of `watch`, with a dict for the state and a list for the topics."""

import json
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from consumer.observability.health import Health
from consumer.watch import desk
from consumer.watch.author import Author
from consumer.watch.authors import Authors
from consumer.watch.changes import Change, change_of, clock, event_in, written_at
from consumer.watch.metrics import WatchMetrics
from consumer.watch.outbox import Outbox, ReviewTopics
from telescope.accounts import AccountReset, Accounts
from telescope.accounts.entry import DAY_MS, author_key
from telescope.accounts.score import CAUTIOUS
from telescope.cli.accounts.reading import events_in
from telescope.files import FileFormat, InputFile
from tests.support.made_up_accounts import account_verdicts, post_verdict


class DictStore(dict):
    put, delete = dict.__setitem__, dict.__delitem__

    def next_items(self, count):
        return list(self.items())

    def purge_soon(self, key):
        pass


class Watch:
    def __init__(self, per_day=10):
        self.topics, self.state, self.desk_state = defaultdict(list), DictStore(), DictStore()
        review = ReviewTopics("desk", "cases")
        self.outbox = Outbox(self._send, WatchMetrics(Health(1)), "accounts", review)
        self.authors, self.per_day = Authors(CAUTIOUS, self.outbox), per_day

    def _send(self, topic, key, value):
        self.topics[topic].append((key, value and json.loads(value)))

    def batch(self, events, timestamp=-1):
        sent = [
            change_of(each, written_at(timestamp))
            for each in events
            if getattr(each, "author", None)
        ]
        self.authors.apply([Change(*json.loads(json.dumps(each))) for each in sent], self.state)

    def desk(self):
        """As after a restart, with what was sent to it since the last call."""
        opened = desk.Desk(self.desk_state, self.per_day, "en", self.outbox)
        opened.take([message for _, message in self.topics.pop("desk", [])])
        return opened

    def labels(self):
        latest = dict(self.topics["accounts"])
        return {author: verdict["label"] for author, verdict in latest.items() if verdict}


def reset(author, kind, **ahead):
    return AccountReset(author=author, reset=kind, until=datetime.now(UTC) + timedelta(**ahead))


authors = st.sampled_from(["a", "a", "a\ud83d", "é" * 300, "", None])
times = st.sampled_from(
    [None, 0, "1970-01-01T00:00:00Z", "1969-12-31", "2025-01-01", "2025-12-01", "2971-01-01", "x"]
)
lines = st.one_of(
    *[
        st.fixed_dictionaries(
            {
                "schema": st.just(1),
                "id": st.sampled_from([*"012345678", "\udc00", ""]),
                "label": st.sampled_from(["human", "machine"]),
                "profile": st.just("p@1"),
                "author": authors,
                "time": times,
                "evidence": st.sampled_from([None, float("nan"), -1, 2.6, 3.5, 4, 1e308]),
                "score": st.sampled_from([0.5, float("nan"), float("inf")]),
                "text_digest": st.sampled_from([None, None, "t", "u", "\ud800"]),
            }
        )
    ]
    * 6,
    st.fixed_dictionaries({"schema": st.just(1), "id": st.just("1"), "deleted": st.just(True)}),
    st.fixed_dictionaries(
        {
            "schema": st.just(1),
            "author": authors,
            "reset": st.sampled_from(["clear", "erase"]),
            "until": st.sampled_from(["1970-01-01", "2025-06-01"]),
        }
    ),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(lines, min_size=12, max_size=30), st.integers())
def test_watch_and_accounts_agree_whatever_the_records_and_their_order(tmp_path, given_lines, seed):
    records = [
        json.dumps(line) for line in [{"schema": 1, "id": "", "deleted": True}, *given_lines]
    ]
    (file := tmp_path / "verdicts.jsonl").write_text("\n".join(records))
    accounts, watch, chance = Accounts(CAUTIOUS), Watch(), random.Random(seed)
    accounts.add(events_in(InputFile(file, FileFormat.JSONL)))

    chance.shuffle(records)
    while records:
        batch = [records.pop() for _ in range(chance.randint(1, len(records)))]
        timestamp = chance.choice([-1, 0, 1_700_000_000, clock(), clock() + 999 * DAY_MS])
        watch.batch([event_in(record.encode()) for record in batch], timestamp)
        watch.authors.sweep(watch.state, clock(), 100)

    for expected in accounts.ranked():
        stored = Author.from_bytes(watch.state[author_key(expected.author)])
        assert stored.history.verdict(expected.author, CAUTIOUS) == expected
        assert watch.labels().get(expected.author, "undecided") == expected.label
    assert watch.labels().keys() <= set(accounts.ranked_authors())


@pytest.mark.parametrize("ahead", [timedelta(minutes=2), timedelta(hours=2), timedelta(days=9999)])
def test_an_erase_takes_the_name_whatever_a_posts_date(ahead):
    watch, later = Watch(), datetime.now(UTC) + ahead
    watch.batch(account_verdicts("u-secret", [4] * 4, time=later), clock() - 1000)
    assert watch.labels() == {"u-secret": "machine"}

    watch.batch([reset("u-secret", "erase")])

    assert watch.topics["accounts"][-1] == ("u-secret", None)
    assert b"u-secret" not in b"".join(watch.state.values())


def test_a_forgotten_authors_verdict_is_withdrawn_unless_they_are_still_cleared():
    watch = Watch()
    watch.batch([*account_verdicts("bot", [4] * 4), post_verdict("excused", 0, 0.0)])
    watch.batch([reset("excused", "clear", days=30)])

    watch.authors.sweep(watch.state, clock() + 179 * DAY_MS, 100)
    assert watch.labels() == {"bot": "machine", "excused": "undecided"}
    watch.authors.sweep(watch.state, clock() + 181 * DAY_MS, 100)
    assert (watch.labels(), len(watch.state)) == ({"excused": "undecided"}, 1)
    watch.authors.sweep(watch.state, clock() + 211 * DAY_MS, 100)
    assert (watch.labels(), watch.state) == ({}, {})


@pytest.fixture
def end_of_day(monkeypatch):
    """Nothing better can come, so the queue holds no place back."""
    now = (clock() // DAY_MS) * DAY_MS - 1000
    monkeypatch.setattr(desk, "clock", lambda: now)
    return datetime.fromtimestamp(now / 1000 - 1, UTC)


def test_a_burst_and_restarts_spend_the_budget_once(end_of_day, monkeypatch):
    monkeypatch.setattr(desk, "_PIECE_BYTES", 200)
    watch = Watch(per_day=5)
    for burst in range(3):
        for number in range(40):
            evidence = [3.0 + number / 50] * 5
            watch.batch(account_verdicts(f"bot-{burst}-{number}", evidence, time=end_of_day))
        watch.desk().tick()

    cases = [case for _, case in watch.topics["cases"]]
    assert [case["author"] for case in cases] == [f"bot-0-{number}" for number in range(39, 34, -1)]
    assert [case["rank"] for case in cases] == [1, 2, 3, 4, 5]
    assert len(watch.desk_state) > 5 + 1  # the last cases, and a queue in several pieces


def test_a_reset_keeps_an_account_from_the_queue_and_an_erase_withdraws_its_case(end_of_day):
    watch = Watch()
    watch.batch(account_verdicts("reviewed", [4] * 5, time=end_of_day))
    watch.desk().tick()
    for author in ("cleared", "erased"):
        watch.batch(account_verdicts(author, [4] * 5, time=end_of_day))
    assert watch.desk().queue.waiting == 2

    watch.batch([reset("cleared", "clear"), reset("erased", "erase"), reset("reviewed", "erase")])
    watch.desk().tick()

    [(key, case), tombstone] = watch.topics["cases"]
    assert (key, tombstone) == (case["id"], (case["id"], None))
    assert watch.desk().queue.waiting == 0
