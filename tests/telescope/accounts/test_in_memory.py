import random
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope import Detector, Post
from telescope.accounts import AccountReset, Accounts, history
from telescope.accounts.entry import author_key, digest
from telescope.verdict import Deletion, Verdict
from tests.support.made_up_accounts import START, account_verdicts, post_verdict
from tests.support.synthetic import text_rows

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


@pytest.mark.parametrize("day", [None, -1, 0, 1])
def test_a_post_counts_by_its_most_suspect_version(day):
    suspect = judged([post_verdict("a", 3, 3.9, text_digest="edited", day=day), *BOT])
    assert (suspect.posts, suspect.examples[0], suspect.repeats) == (5, "a-3", 0)
    for evidence in (-1.0, None):
        edit = post_verdict("a", 1, evidence, text_digest="edited", day=day)
        assert judged([*BOT, edit]) == judged(BOT)


def test_a_reset_leaves_the_version_that_came_after_it():
    edit = post_verdict("a", 1, 0.5, text_digest="edited", day=2)
    assert judged([*BOT, edit, reset("clear", 1)]) == judged([edit])


def test_a_deleted_post_goes_on_counting():
    assert judged([*BOT, *(Deletion(id=each.id) for each in BOT)]) == judged(BOT)


@pytest.mark.parametrize(
    "filler",
    [
        lambda n: post_verdict("a", n, None, day=n / 100),
        lambda n: post_verdict("a", n, -1.0, day=n / 100, text_digest="pasted"),
        lambda n: post_verdict("a", 9, -n / 1000, day=n / 100, text_digest=f"edit {n}"),
    ],
    ids=["short posts", "repeats", "edits"],
)
def test_only_posts_that_give_evidence_push_evidence_out(filler):
    verdict = judged([*BOT, *map(filler, range(10, 1000))])
    assert (verdict.flagged_posts, verdict.label) == (4, "machine")


def test_two_hundred_newer_posts_do():
    verdict = judged([*BOT, *account_verdicts("a", [0.0] * 200, first=10, day=1), *BOT])
    assert (verdict.posts, verdict.flagged_posts) == (200, 0)


@pytest.mark.parametrize("time", ["2071-01-01", "9999-12-31", "1970-01-01", "1970-01-21"])
def test_a_time_in_the_future_or_in_1970_counts_as_missing(time):
    verdict = judged([*BOT, post_verdict("a", 9, 0.0, time=f"{time}T00:00:00Z")])
    assert verdict == judged([*BOT, post_verdict("a", 9, 0.0)])
    assert (verdict.posts, verdict.label) == (6, "machine")


@pytest.mark.parametrize(("later", "posts"), [(1, 6), (2, 7), (3, 3)])
def test_no_post_or_two_fade_all_the_rest(later, posts):
    old = account_verdicts("a", [3.5] * 5, day=-999)
    assert judged([*old, *account_verdicts("a", [0.0] * later, first=9, day=0)]).posts == posts


def test_a_quotation_is_never_held_against_its_author():
    quoting = account_verdicts("a", [4.0] * 9, label="undecided", reason="quoted_only")
    assert judged(quoting).posts == 0


@pytest.mark.slow
def test_posts_with_no_id_stay_apart(tiny_profile):
    detector, accounts = Detector.load(tiny_profile), Accounts()
    for row in text_rows(4) * 2:
        [verdict] = detector.detect([Post(row["text"], author="a")])
        stored = Verdict.model_validate_json(verdict.to_json())
        accounts.add([stored.model_copy(update={"evidence": 1.0})])
    assert (stored.id, accounts.verdict("a").posts) == ("1", 4)
    assert judged(account_verdicts("a", [1, 2, 3], id="")).posts == 3


@pytest.mark.parametrize("evidence", [1.0, None])
def test_an_account_that_pastes_one_text_leads_the_undecided(evidence):
    accounts = Accounts()
    pasted = account_verdicts("z", [evidence] * 200, text_digest="same")
    accounts.add([post_verdict("newcomer", 0, 0.0), *pasted, *pasted, *BOT])
    ranked = [(verdict.author, verdict.repeats) for verdict in accounts.ranked()]
    assert ranked == [("a", 0), ("z", 199), ("newcomer", 0)]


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
    assert accounts.ranked() == []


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


def assert_order_changes_nothing(given_events, chance):
    again = given_events + given_events[::2]
    chance.shuffle(again)
    accounts = Accounts()
    for event in again:
        accounts.add([event])
        accounts.verdict("a")  # reading drops what there is no room for
    assert accounts.verdict("a") == judged(given_events)


@given(st.lists(events, min_size=8, max_size=40), st.randoms())
def test_the_order_of_arrival_and_redelivery_change_nothing(given_events, chance):
    assert_order_changes_nothing(given_events, chance)


@pytest.mark.parametrize("seed", range(20))
def test_nor_do_they_once_a_history_is_full(seed, monkeypatch):
    monkeypatch.setattr(history, "MOST_POSTS", 12)
    chance = random.Random(seed)

    def version(number, text):
        day = chance.choice([None, *range(9)])
        return post_verdict("a", number, chance.uniform(-2, 4), day=day, text_digest=text)

    posts = [version(n, f"text {n}") for n in range(30)]
    edits = [version(chance.randrange(30), f"edit {n}") for n in range(6)]
    repeats = [version(n, f"pasted {n % 2}") for n in range(30, 36)]
    assert_order_changes_nothing(posts + edits + repeats, chance)


@given(st.lists(events, max_size=20), st.text())
def test_a_history_is_stored_whole(given_events, post_id):
    accounts = Accounts()
    accounts.add([*given_events, post_verdict("a", 99, 1.0, day=1, id=post_id)])
    kept = accounts.history("a")
    loaded = history.History.from_bytes(kept.to_bytes())
    assert (loaded.counted(), loaded.closed_until) == (kept.counted(), kept.closed_until)


def test_stored_digests_do_not_change():
    assert digest("abc") == 0xBA7816BF8F01CFEB - 2**64  # SHA-256's test vector, made odd
    assert author_key("abc") == "ba7816bf8f01cfea414140de5dae2223"
