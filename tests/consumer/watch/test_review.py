"""The live review queue, on Apache Kafka."""

import json
import random
import shutil
from collections import Counter

import pytest

from tests.support.made_up_accounts import people, post_verdict
from tests.support.made_up_days import random_day

PER_DAY = 25


def a_day():
    """People, and twice as many generated accounts as the budget has places."""
    accounts = {f"person-{n}": own for n, own in enumerate(people(300, 6))}
    accounts |= {f"bot-{n}": own for n, own in enumerate(people(2 * PER_DAY, 6, mean=3))}
    return random_day(accounts, random.Random(0))


@pytest.fixture
def reviewing(watch, evidence):
    return lambda **more: watch(review_topic=evidence.cases, reviews_per_day=PER_DAY, **more)


def test_a_fresh_post_becomes_a_case_and_shows_in_the_metrics(reviewing, evidence):
    instance = reviewing(summary_language="ca")
    evidence.send([post_verdict(None, 0, 5.0)])

    [case] = instance.wait_for(evidence.published_cases, "the case")

    assert (case["kind"], case["posts"], case["rank"]) == ("post", ["None-0"], 1)
    assert "post" not in case["summary"].split()
    assert instance.metric("telescope_watch_cases_total", kind="post") == 1
    assert instance.metric("telescope_watch_review_budget") == PER_DAY
    instance.wait_for(lambda: instance.metric("telescope_watch_review_spent") == 1, "the gauge")


@pytest.mark.long
def test_a_replayed_day_gives_the_cases_of_review_and_no_crash_adds_any(
    reviewing, evidence, invoke, tmp_path
):
    verdicts = a_day()
    (file := tmp_path / "day.jsonl").write_text("".join(each.to_json() + "\n" for each in verdicts))
    done = invoke("review", file, "--per-day", PER_DAY, "--json", "--profile", "smollm2-135m")
    expected = {json.loads(line)["id"] for line in done.stdout.splitlines()}
    instances = [reviewing(), reviewing()]

    def kill_the_desk():
        [keeper] = instances[0].wait_for(
            lambda: [each for each in instances if each.metric("telescope_watch_review_budget")],
            "an instance to keep the budget",
        )
        keeper.kill()
        shutil.rmtree(keeper.folder / "state")
        instances.remove(keeper)
        instances.append(reviewing())

    for each in instances:
        each.wait_for(lambda e=each: 0 < e.get("/metrics")[1].count("watch_lag{") < 5, "its share")
    evidence.send(verdicts[:1500])
    evidence.settle(instances[0].wait_for)
    evidence.send(verdicts[1500:])
    kill_the_desk()
    instances[0].wait_for(lambda: len(evidence.published_cases()) >= PER_DAY, "the day's cases")
    kill_the_desk()
    late = [post_verdict(f"late-{n // 5}", n, 4.0, day=0.99) for n in range(200)]
    next_day = [post_verdict("next", n, 4.0, day=1.99) for n in range(9)]
    evidence.send([*late, *verdicts, *next_day])
    instances[0].wait_for(
        lambda: evidence.published_cases()[-1]["day"] == "2026-01-02", "the next day"
    )

    cases = evidence.published_cases()
    first_day = {case["id"] for case in cases if case["day"] == "2026-01-01"}
    assert Counter(case["day"] for case in cases)["2026-01-01"] == len(first_day) == PER_DAY
    assert len({case["author"] for case in cases}) == len(cases)
    print(f"shared with review: {len(first_day & expected)} of {PER_DAY}")
    assert len(first_day & expected) >= 0.8 * PER_DAY
