from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.accounts import AccountReset, Accounts, history
from telescope.verdict import Deletion, Source
from tests.support.made_up_accounts import START, account_verdicts, post_verdict

BOT = account_verdicts("a", [3.0, 3.4, 3.1, 2.0, 3.2], day=0)


def judged(events):
    accounts = Accounts()
    accounts.add(events)
    return accounts.verdict("a")


def reset(kind, day):
    return AccountReset(author="a", reset=kind, until=START + timedelta(days=day))


def test_the_verdict_gives_counts_examples_and_profiles():
    verdict = judged([*BOT, post_verdict("a", 9, 2.2, day=0, profile="mine@2")])

    assert verdict.model_dump() == {
        "schema": 1,
        "author": "a",
        "label": "machine",
        "posts": 6,
        "flagged_posts": 4,
        "score": pytest.approx(16.9 / 6 / (0.65**2 + 0.85**2 / 6) ** 0.5, abs=1e-3),
        "threshold": 3.0,
        "examples": ["a-1", "a-4", "a-2"],
        "profiles": ["default@1", "mine@2"],
    }


def test_posts_with_no_evidence_leave_an_account_undecided():
    verdict = judged(account_verdicts("a", [4, 4, None, None]))
    assert (verdict.label, verdict.posts, verdict.score) == ("undecided", 2, None)


def test_a_redelivery_and_a_repeated_text_count_once():
    repeats = [post_verdict("a", n, 3.0, day=0, text_digest="a:0") for n in range(10, 20)]
    verdict = judged(BOT + BOT + repeats)
    assert (verdict.posts, verdict.score) == (5, judged(BOT).score)


@pytest.mark.parametrize(
    "later", [{"day": 1}, {"day": 0, "source": Source(topic="t", partition=0, offset=7)}]
)
def test_an_edit_replaces_its_post(later):
    verdict = judged([post_verdict("a", 3, 3.9, text_digest="edited", **later), *BOT])
    assert (verdict.posts, verdict.examples[0]) == (5, "a-3")


def test_a_deleted_post_stops_counting_and_a_copy_of_its_text_does_not():
    copy = post_verdict("a", 9, 3.0, day=0, text_digest="a:0")
    assert judged([*BOT, Deletion(id="a-0")]) == judged(BOT[1:])
    assert judged([*BOT, copy, Deletion(id="a-9")]) == judged(BOT)


@pytest.mark.parametrize(("day", "label"), [(1, "human"), (150, "machine"), (None, "human")])
def test_old_evidence_fades_by_the_posts_times(day, label):
    owner = account_verdicts("a", [0.0] * 20, first=10, day=None if day is None else 0)
    thief = account_verdicts("a", [2.4] * 10, day=day)
    assert judged(owner + thief).label == label


def test_a_moved_threshold_for_posts_does_not_move_the_score():
    unflagged = [each.model_copy(update={"label": "human"}) for each in BOT]
    assert judged(unflagged).score == judged(BOT).score


def test_a_cleared_author_starts_again_and_an_erased_one_is_not_listed():
    assert judged([*BOT, reset("clear", 1), *BOT]).posts == 0
    assert judged([*BOT, reset("clear", 1), post_verdict("a", 9, 1.0, day=2)]).posts == 1
    accounts = Accounts()
    accounts.add([*BOT, reset("erase", 1), *BOT])
    assert list(accounts.ranked()) == []


def test_only_idle_authors_expire():
    accounts = Accounts()
    accounts.add([*BOT, post_verdict("active", 0, 0, day=9), post_verdict("timeless", 0, 0)])
    accounts.expire(START + timedelta(days=181))
    assert [verdict.author for verdict in accounts.ranked()] == ["active", "timeless"]


def test_a_history_is_bounded_whatever_the_ids():
    accounts = Accounts()
    accounts.add(post_verdict("a", n, 0, day=n / 9, id=f"{'x' * 999}{n}") for n in range(250))
    assert [len(entry.id) for entry, _ in accounts.history("a").counted()] == [256] * 200


events = st.one_of(
    st.builds(
        post_verdict,
        st.just("a"),
        st.integers(0, 9),
        st.sampled_from([None, -1.0, 0.5, 3.0, 5.0]),
        day=st.sampled_from([None, 0, 1, 40, 300]),
        text_digest=st.sampled_from([None, *"uvwxyz"]),
        profile=st.sampled_from("pq"),
    ),
    st.builds(Deletion, id=st.sampled_from(["a-0", "a-1"])),
    st.builds(reset, st.just("clear"), st.sampled_from([-1, 0])),
)


@given(st.lists(events, min_size=8, max_size=40), st.randoms())
def test_the_order_of_arrival_and_redelivery_change_nothing(given_events, chance):
    again = given_events + given_events[::2]
    chance.shuffle(again)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(history, "MOST_POSTS", 5)
        assert judged(again) == judged(given_events)


@given(st.lists(events, max_size=20), st.text())
def test_a_history_is_stored_whole(given_events, post_id):
    accounts = Accounts()
    accounts.add([*given_events, post_verdict("a", 99, 1.0, day=1, id=post_id)])
    kept = accounts.history("a")
    loaded = history.History.from_bytes(kept.to_bytes())
    assert (loaded.counted(), loaded.reset_until) == (kept.counted(), kept.reset_until)


def test_stored_digests_do_not_change():
    assert history.digest("abc") == 0xBA7816BF8F01CFEB - 2**64  # SHA-256's test vector, made odd
