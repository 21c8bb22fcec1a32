from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.accounts import AccountReset, Accounts
from telescope.accounts.score import CAUTIOUS
from telescope.campaigns import Campaign
from telescope.review import Review
from telescope.review.formats import Decision
from telescope.verdict import Deletion, SummaryLanguage
from tests.support.made_up_accounts import START, people, post_verdict
from tests.support.made_up_days import lone_post, posts_by, random_day

BOT = posts_by("bot", [3.0, 3.9, 0.2, 3.5, 3.2, 3.1, 2.9])


def cases_of(events, per_day=10, audit=0, **options):
    review = Review(per_day, audit=audit, **options)
    review.add(events)
    return list(review.cases(CAUTIOUS))


def names(events, **options):
    """Each case's id, with the day of the month for its date."""
    return [case.id.removeprefix("2026-01-") for case in cases_of(events, **options)]


def decided(truth, verdicts, kind="account"):
    return {verdict.id: Decision(truth, kind) for verdict in verdicts}


def campaign(verdicts, label="machine", score=4.1):
    return Campaign(
        id="c-1",
        label=label,
        posts=[each.id for each in verdicts],
        authors=[each.author or "" for each in verdicts],
        first=verdicts[0].time,
        last=verdicts[-1].time,
        score=score,
        threshold=3,
        summary="",
    )


def test_an_account_shows_its_most_suspect_posts_first():
    [case] = cases_of(BOT)

    assert (case.id, case.kind, case.rank, case.chance) == ("2026-01-01/bot", "account", 1, None)
    assert case.posts == ["bot-1", "bot-3", "bot-4", "bot-5", "bot-0"]


def test_several_suspect_posts_outrank_one_and_a_persons_one_fluent_post_is_no_case():
    events = posts_by("fluent", [0] * 25 + [9] + [0] * 25) + posts_by("five", [3.5] * 5)
    events += [*posts_by("new", [3.8]), lone_post("plain", 9), lone_post("faint", 2.7)]
    events += posts_by("unsure", [3.4, 3])

    assert names(events) == ["01/five", "01/post/plain", "01/new", "01/post/faint"]


def test_of_accounts_with_as_many_suspect_posts_the_plainer_ranks_first():
    events = [each for n in (2.8, 3.6, 3.2) for each in posts_by(f"u{n}", [n] * 5)]

    assert names(events) == ["01/u3.6", "01/u3.2", "01/u2.8"]


def test_an_account_that_misses_the_budget_waits_for_a_week_and_a_post_does_not():
    events = posts_by("a", [4] * 9) + posts_by("b", [4] * 5) + posts_by("c", [4] * 3)
    events += [lone_post("p", 3.9), *posts_by("person", [0], day=1), lone_post("q", 0, day=8)]

    assert names(events, per_day=1) == ["01/a", "02/b"]


def test_an_account_whose_later_posts_are_ordinary_stops_waiting():
    events = BOT + posts_by("lucky", [3.6]) + posts_by("lucky", [0, 0], day=1, first=1)

    assert names(events, per_day=1) == ["01/bot"]


@pytest.mark.parametrize("has_authors", [True, False])
def test_a_day_of_people_does_not_fill_the_budget(has_authors):
    if has_authors:
        accounts = {str(n): own for n, own in enumerate(people(600, 5))}
        verdicts = random_day(accounts, np.random.default_rng(0))
    else:
        evidence = np.random.default_rng(0).normal(size=5000)
        verdicts = [lone_post(f"p{n}", value) for n, value in enumerate(evidence)]

    assert sum(each.label == "machine" for each in verdicts) >= 25
    assert len(cases_of(verdicts, per_day=25)) <= 8


def test_an_account_comes_again_only_on_much_new_evidence_and_shows_that():
    events = [v for day in range(20) for v in posts_by("bot", [3] * 5, day=day, first=5 * day)]

    first, again = cases_of(events)

    assert (first.day.day, again.day.day) == (1, 5)
    assert not set(first.posts) & set(again.posts)
    assert "was a case before" in again.summary


def test_a_prolific_account_may_come_again_after_a_month():
    events = posts_by("bot", [3] * 150) + posts_by("bot", [3] * 40, day=9, first=200)

    assert len(cases_of(events)) == 1
    assert len(cases_of(events + posts_by("bot", [3], day=30, first=300))) == 2


@pytest.mark.parametrize("reset", ["clear", "erase"])
def test_a_reset_keeps_an_account_out_of_cases_and_audits(reset):
    events = [*BOT, AccountReset(author="bot", reset=reset, until=START + timedelta(days=1))]

    assert names(events, audit=0.5) == []
    assert names(events + posts_by("bot", [4] * 3, day=2, first=9)) == ["03/bot"]


def test_a_person_whom_a_moderator_cleared_stays_away_while_they_write_as_they_did():
    later = posts_by("bot", [3] * 60, day=3, first=10)
    decisions = decided("human", BOT[1:2] + BOT[4:5])

    assert names(BOT + later, decisions=decisions) == []
    assert names(BOT + posts_by("bot", [4] * 60, day=3, first=10), decisions=decisions) == [
        "04/bot"
    ]


def test_one_post_decided_as_machine_keeps_the_case():
    decisions = decided("human", BOT[:3]) | decided("machine", BOT[3:4])

    assert cases_of(BOT, decisions=decisions) == cases_of(BOT)
    assert names([*BOT, Deletion(id="bot-3")], decisions=decisions) == ["01/bot"]


def test_a_post_that_passed_an_audit_is_no_evidence_and_clears_nobody():
    [case] = cases_of(BOT, decisions=decided("human", BOT[1:2], "audit"))

    assert case.posts[0] == "bot-3"


def test_a_decision_moves_no_case_into_a_day_that_is_over():
    events, decisions = BOT + posts_by("next", [3] * 3), decided("human", BOT)

    assert names(events, per_day=1, decisions=decisions) == ["01/next"]
    assert names([*events, lone_post("p", 0, day=1)], per_day=1, decisions=decisions) == ["02/next"]


def test_a_post_decided_as_human_is_no_case():
    assert names([post := lone_post("p", 5)], decisions=decided("human", [post], "post")) == []


def test_a_deleted_post_is_not_given_to_read_and_still_counts_for_its_account():
    events = [*BOT, lone_post("p", 5), Deletion(id="p"), Deletion(id="bot-1")]

    [case] = cases_of(events)

    assert (case.score, case.posts[0]) == (cases_of(BOT)[0].score, "bot-3")
    assert names(BOT + [Deletion(id=each.id) for each in BOT]) == ["01/bot"]
    assert "01/post/p" in names([*events, lone_post("p", 5)])  # it was restored


def test_an_edited_post_comes_once():
    events = [lone_post("p", 3), lone_post("p", 3.5, day=0.6), lone_post("p", 4, day=1)]

    assert [case.score for case in cases_of(events)] == [3.5]


def test_posts_with_no_time_or_one_in_the_future_join_the_last_day():
    timeless = [post_verdict("bot", n, 4) for n in range(3)]
    events = [lone_post("p", 0), lone_post("q", 0, day=1), lone_post("late", 3, day=40_000)]

    assert names(events + timeless) == ["02/bot", "02/post/late"]
    assert [case.day for case in cases_of(timeless)] == [datetime.now(UTC).date()]


def test_a_campaign_is_one_case_in_place_of_its_posts_on_the_day_of_its_last():
    members = [lone_post("p", 5), *(post_verdict(f"u{n}", 0, 4, day=1 + n / 9) for n in range(6))]
    events = [*members, *BOT]

    bot, case = cases_of(events, campaigns=[campaign(members)], audit=0)

    assert (bot.author, case.id, case.author) == ("bot", "2026-01-02/campaign/c-1", None)
    assert (case.posts, case.score) == ([each.id for each in members], 4.1)
    for label in ("human", "copied"):
        assert cases_of(events, campaigns=[campaign(members, label, None)]) == cases_of(events)


def test_a_campaign_does_not_show_the_post_of_an_erased_account():
    members = [post_verdict(f"u{n}", 0, 3, day=0) for n in range(5)]
    erased = AccountReset(author="u0", reset="erase", until=START)

    [case] = cases_of([*members, erased], campaigns=[campaign(members)])

    assert case.posts == [each.id for each in members[1:]]


def test_one_person_in_a_campaign_does_not_clear_it():
    members = [post_verdict(f"u{n}", 0, 3, day=0) for n in range(5)]

    for human, expected in ((members[:1], ["01/campaign/c-1"]), (members, [])):
        options = {"campaigns": [campaign(members)], "decisions": decided("human", human)}
        assert names(members, **options) == expected


def test_an_audit_takes_its_share_of_the_budget_from_the_scored_posts_in_no_case():
    events = [lone_post(f"p{n}", 0) for n in range(200)] + [lone_post("short", None)]
    events += [lone_post(f"f{n}", 5) for n in range(68)] + events[:50]

    cases = cases_of(events, per_day=20, audit=0.1)

    assert [case.rank for case in cases] == [*range(1, 19), None, None]
    assert {(case.kind, case.chance) for case in cases[18:]} == {("audit", 2 / 250)}
    assert len({case.posts[0] for case in cases}) == 20


def test_each_post_is_drawn_as_often_as_its_chance_says_even_with_half_a_place_a_day():
    events = [
        lone_post(f"{n}/{day}", n, day=day - 900) for day in range(800) for n in (-1, 0, 1, 2)
    ]

    cases = cases_of(events, per_day=10, audit=0.05)

    assert {case.chance for case in cases} == {0.125}
    drawn = Counter(case.score for case in cases)
    assert [drawn[n] for n in (-1, 0, 1, 2)] == pytest.approx([100] * 4, abs=30)


def test_every_kind_has_a_summary_in_each_language():
    members = [post_verdict(f"u{n}", 0, 3, day=0) for n in range(5)]
    events = BOT + members + posts_by("new", [4]) + [lone_post("p", 4)]

    summaries = [
        case.summary
        for language in get_args(SummaryLanguage)
        for case in cases_of(events, audit=0.1, campaigns=[campaign(members)], language=language)
    ]

    assert len(set(summaries)) == 6 * 5


POSTS = st.lists(
    st.tuples(st.sampled_from([None, *"abcde"]), st.floats(-1, 6), st.floats(0, 3.99)), max_size=40
)


@given(POSTS, st.integers(1, 4), st.sampled_from([0, 0.3, 1]), st.randoms())
def test_the_budget_holds_and_no_day_depends_on_order_or_on_later_posts(
    posts, per_day, audit, order
):
    events = [post_verdict(who, n, value, day=day) for n, (who, value, day) in enumerate(posts)]
    cases = cases_of(events, per_day, audit)
    cut = START + timedelta(days=2)

    assert max(Counter(case.day for case in cases).values(), default=0) <= per_day
    assert len({case.id for case in cases}) == len(cases)
    assert cases_of(order.sample(events * 2, 2 * len(events)), per_day, audit) == cases
    early = cases_of([each for each in events if each.time < cut], per_day, audit)
    assert early == [case for case in cases if case.day < cut.date()]


@given(st.lists(st.floats(1, 3), min_size=3, max_size=12))
def test_a_days_accounts_are_cases_exactly_where_they_are_flagged(evidence):
    (accounts := Accounts()).add(verdicts := posts_by("u", evidence))

    assert len(cases_of(verdicts)) == (accounts.verdict("u").label == "machine")
