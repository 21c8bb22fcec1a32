"""Filters, edits, deletions, the evidence topic and the platforms' settings, on Apache Kafka."""

import json
import signal

import pytest
from dotenv import dotenv_values

from tests.support.instance import ROOT
from tests.support.stream import COMPACTED, numbers, post

pytestmark = pytest.mark.kafka

PLATFORMS = ROOT / "examples" / "platforms"
EVENTS = {
    "filter": "kind != 'like'",
    "delete_when": "kind == 'delete'",
    "edit_when": "kind == 'edit'",
    "erase_when": "kind == 'gone'",
    "publish": "flagged",
}


def test_a_flag_does_not_outlive_its_text_and_the_evidence_has_everything(stream, start, delivery):
    flagged = ["kept", "rewritten", "emptied", "deleted"]
    events = [
        *(post(name, "Let us delve.", by="u-5") for name in flagged),
        *[b'{"kind": "like"}'] * 50,
        post("spoiled", by="u-6"),
        post("rewritten", "My own words.", kind="edit"),
        post("emptied", None, kind="edit"),
        post("spoiled", "Let us delve.", kind="edit"),
        post("deleted", None, kind="delete"),
        b'{"kind": "gone", "by": "u-6"}',
    ]
    stream.send(events, partition=0, key=b"thread", timestamp_ms=1_700_000_000_000)
    evidence = {"evidence_topic": stream.evidence, "author_field": "by"}
    instance = start(stream, delivery=delivery, **EVENTS, **evidence)
    stream.wait_until_committed()

    flags = stream.latest_by_key(stream.output)
    assert flags.keys() == {"kept", "spoiled"}
    assert (flags["kept"]["author"], flags["kept"]["time"]) == ("u-5", "2023-11-14T22:13:20Z")
    *records, erasure = stream.read(stream.evidence)
    until = "2023-11-14T22:13:20Z"
    assert json.loads(erasure.value) == {
        "schema": 1,
        "author": "u-6",
        "reset": "erase",
        "until": until,
    }
    lines = [json.loads(record.value) for record in records]
    assert [record.key.decode() for record in records] == [line["id"] for line in lines]
    labels = ["machine"] * 4 + ["human"] * 3 + ["machine"]
    assert [line["label"] for line in lines[:-1]] == labels
    assert lines[-1] == {"schema": 1, "id": "deleted", "deleted": True}
    assert stream.dead_letters() == []
    instance.wait_for(lambda: instance.metric("telescope_deletions_total") == 1, "the count")
    assert instance.metric("telescope_passed_over_total") == 50
    instance.wait_for(lambda: instance.metric("telescope_erasures_total") == 1, "the count")


def test_the_evidence_is_in_the_windows_transaction(stream, start):
    stream.send_posts(10)
    settings = {
        "delivery": "exactly-once",
        "evidence_topic": stream.evidence,
        "publish": "flagged",
        "kafka__group_instance_id": "only",
    }
    assert start(stream, "before_commit.SIGKILL", **settings).exit_status() == -signal.SIGKILL
    start(stream, **settings)
    stream.wait_until_committed()
    assert len(stream.read(stream.evidence, "read_uncommitted")) > 10
    assert sorted(record.key.decode() for record in stream.read(stream.evidence)) == numbers(10)


def test_a_filter_that_matches_nothing_commits_and_warns(stream, start):
    stream.send_posts(200)
    instance = start(stream, filter="kind == 'psot'")
    stream.wait_until_committed()
    assert "TELESCOPE_FILTER" in instance.wait_for_event("check_setting")["advice"]
    assert (stream.verdicts(), stream.dead_letters()) == ([], [])


@pytest.mark.parametrize(
    ("platform", "flag", "author"),
    [
        ("mastodon", "114000000000000001", "109000000000000001"),
        (
            "bluesky",
            "at://did:web:account1.example/app.bsky.feed.post/3ljcexamplea2",
            "did:web:account1.example",
        ),
        ("discourse", "101", "1"),
        ("reddit", "t3_1a", "account1"),
        ("debezium", "1", "1"),
    ],
)
def test_a_platforms_settings_read_its_events(new_stream, start, platform, flag, author):
    """Of each sample, three posts are left, one of them flagged, and two events are passed over."""
    stream = new_stream(partitions=1, verdicts=COMPACTED)
    stream.send((PLATFORMS / f"{platform}.jsonl").read_bytes().splitlines())
    given = dotenv_values(PLATFORMS / f"{platform}.env")
    settings = {name.removeprefix("TELESCOPE_").lower(): value for name, value in given.items()}
    instance = start(stream, **{"publish": "flagged"} | settings, evidence_topic=stream.evidence)
    stream.wait_until_committed()

    [(key, verdict)] = stream.latest_by_key(stream.output).items()
    assert (key, verdict["author"], verdict["time"]) == (flag, author, "2025-03-01T10:00:00Z")
    left = [each for each in stream.latest_by_key(stream.evidence).values() if "label" in each]
    assert len(left) == 3
    assert "[deleted]" not in {each["author"] for each in left}
    assert (stream.dead_letters(), instance.events("check_setting")) == ([], [])
    passed = "telescope_passed_over_total"
    instance.wait_for(lambda: instance.metric(passed) == 2, "the count")
