"""`telescope watch` in processes of its own, on Apache Kafka."""

import random
import shutil
import signal
import time
from contextlib import closing
from itertools import pairwise

from kafka import TopicPartition
from kafka.admin import ConfigResource

from telescope.accounts import Accounts
from telescope.accounts.entry import DAY_MS
from telescope.accounts.score import CAUTIOUS
from telescope.profiles.profile import Profile
from telescope.verdict import Deletion
from tests.support.evidence_stream import PROFILE, EvidenceStream
from tests.support.kafka_broker import PASSWORD, USER
from tests.support.made_up_accounts import account_verdicts, people, post_verdict


def borderline_events(authors=150):
    """Accounts so near the threshold that one lost or doubled post changes some labels."""
    chance, events = random.Random(0), []
    for number, own in enumerate(people(authors, 12, mean=2.05, between=0.1)):
        author = f"u{number}"
        events += [post_verdict(author, n, value, day=n) for n, value in enumerate(own)]
        events += [Deletion(id=f"{author}-{n}") for n in chance.sample(range(12), 3)]
        events.append(post_verdict(author, 0, chance.uniform(-2, 4), day=13, text_digest="edit"))
    events += chance.sample(events, 200)
    chance.shuffle(events)
    return events


def labels_from_file(events):
    accounts = Accounts(CAUTIOUS)
    accounts.add(events)
    return {verdict.author: verdict.label for verdict in accounts.ranked()}


def test_results_equal_those_of_accounts_after_crashes_and_rebalances(watch, evidence):
    events = borderline_events()
    parts = [events[start::4] for start in range(4)]

    def send_and_interrupt(part, instance):
        read = instance.metric("telescope_watch_records_total")
        evidence.send(part)
        instance.wait_for(lambda: instance.metric("telescope_watch_records_total") > read, "work")
        instance.kill()

    first = watch()
    evidence.send(parts[0])
    evidence.settle(first.wait_for)
    send_and_interrupt(parts[1], first)

    same_folder = watch(state_dir=first.folder / "state")
    evidence.settle(same_folder.wait_for)
    send_and_interrupt(parts[2], same_folder)
    shutil.rmtree(first.folder / "state")

    one, other = watch(), watch()
    for each in (one, other):
        each.wait_for(lambda e=each: e.get("/metrics")[1].count("watch_lag{") == 2, "its share")
    evidence.send(parts[3])
    other.wait_for(lambda: other.metric("telescope_watch_records_total"), "work")
    assert other.stop() == 0
    evidence.settle(one.wait_for)

    expected = labels_from_file(events)
    assert evidence.labels() == expected
    assert 30 < list(expected.values()).count("machine") < 120
    for author in expected:
        own = [verdict["label"] for name, verdict in evidence.published() if name == author]
        assert all(before != after for before, after in pairwise(own))


def test_clearing_and_erasing_survive_a_lost_state_folder(watch, evidence):
    authors = ("appealed", "excused", "erased", "bot")
    old = [each for author in authors for each in account_verdicts(author, [4] * 4, day=-9999)]
    first = watch()
    evidence.send(old)
    evidence.settle(first.wait_for)
    assert evidence.labels() == dict.fromkeys(authors, "machine")

    assert watch("--clear", "appealed", "--erase", "erased").exit_status() == 0
    assert watch("--clear", "excused", "--days", "30").exit_status() == 0
    evidence.settle(first.wait_for)
    assert first.stop() == 0
    second = watch()
    evidence.send(old)  # delivered again
    evidence.settle(second.wait_for)
    assert evidence.labels() == {"appealed": "undecided", "excused": "undecided", "bot": "machine"}
    assert dict(evidence.published())["erased"] is None

    for author in authors:
        evidence.send(account_verdicts(author, [4] * 4, first=4, time=time.time() + 60))
    evidence.settle(second.wait_for)
    assert evidence.labels() == dict.fromkeys(authors, "machine") | {"excused": "undecided"}


def test_idle_authors_expire_and_a_timestamp_far_ahead_expires_nobody(watch, kafka):
    now = int(time.time() * 1000)
    with closing(EvidenceStream(kafka, partitions=1)) as stream:
        unlimited = {"message.timestamp.after.max.ms": str(2**62), "retention.ms": "-1"}
        kafka.admin.alter_configs([ConfigResource("topic", stream.evidence, unlimited)])
        stream.send(account_verdicts("idle", [4] * 3), timestamp_ms=now - 181 * DAY_MS)
        stream.send(account_verdicts("active", [4, 4]), timestamp_ms=now - 179 * DAY_MS)
        stream.send(account_verdicts("unset", [4, 4]), timestamp_ms=now // 1000)
        instance = watch(stream=stream)
        stream.send([post_verdict("ahead", 0, 0.0)], timestamp_ms=now + 999 * DAY_MS)
        instance.wait_for(lambda: ("idle", None) in stream.published(), "the tombstone")
        stream.send([post_verdict(author, 3, 4.0) for author in ("idle", "active", "unset")])
        stream.settle(instance.wait_for)

        labels = [each and each["label"] for name, each in stream.published() if name == "idle"]
        assert labels == ["machine", None, "undecided"]
        assert stream.labels() == {
            "idle": "undecided",
            "ahead": "undecided",
            "active": "machine",
            "unset": "machine",
        }


def test_evidence_that_expired_unread_is_logged_and_counted(watch, evidence, kafka):
    def expire(topics):
        described = kafka.admin.describe_topics(topics)
        partitions = [
            TopicPartition(topic["name"], each["partition_index"])
            for topic in described
            for each in topic["partitions"]
        ]
        kafka.admin.delete_records(dict.fromkeys(partitions, -1))

    def repartitioned_is_committed():
        group = f"{evidence.group}-watch"
        committed = kafka.admin.list_group_offsets({group: None})[group]
        ends = kafka.admin.list_partition_offsets(dict.fromkeys(committed, -1))
        return all(ends[each].offset == committed[each].offset for each in committed)

    first = watch()
    evidence.send(account_verdicts("a", [4, 4]))
    evidence.settle(first.wait_for)
    first.wait_for(repartitioned_is_committed, "the transactions' markers to be passed")
    assert first.stop() == 0
    evidence.send(account_verdicts("lost", [4] * 7))
    expire([evidence.evidence, *(each for each in evidence.own_topics() if each[0] == "r")])

    second = watch(state_dir=first.folder / "state")
    evidence.send([post_verdict("a", 2, 4.0)])
    evidence.settle(second.wait_for)

    assert second.metric("telescope_expired_offsets_total") == 7
    assert sum(event["offsets"] for event in second.events("evidence_expired")) == 7
    assert evidence.labels() == {"a": "machine"}


def test_it_logs_in_reloads_and_is_observed_like_the_service(watch, evidence, kafka, tmp_path):
    profile = Profile.load(PROFILE)
    profile.save(tmp_path / "mine", profile.thresholds)
    instance = watch(
        profile=tmp_path / "mine",
        bootstrap_servers=kafka.addresses["SASL_SSL"],
        kafka__security_protocol="SASL_SSL",
        kafka__sasl_mechanism="SCRAM-SHA-512",
        kafka__sasl_plain_username=USER,
        kafka__sasl_plain_password=PASSWORD,
        kafka__ssl_cafile=kafka.certificate,
        log_level="debug",
    )
    bad = [None, b"\xff", b"[1]", b"7", b'{"id": "x"}', b"[" * 9999]
    evidence.send_records((b"k", value) for value in bad)
    evidence.send([post_verdict(None, 0, 1.0), *account_verdicts("u-secret", [4] * 3)])
    evidence.settle(instance.wait_for)

    assert instance.get("/healthz")[0] == instance.get("/readyz")[0] == 200
    assert instance.metric("telescope_watch_records_total", kind="unreadable") == len(bad)
    assert instance.metric("telescope_watch_records_total", kind="no_author") == 1
    assert instance.metric("telescope_watch_accounts_total", label="machine") == 1

    lenient = {"accounts": CAUTIOUS.model_copy(update={"threshold": 9})}
    profile.save(tmp_path / "mine", profile.thresholds.model_copy(update=lenient))
    instance.process.send_signal(signal.SIGHUP)
    instance.wait_for_event("profile_reloaded")
    evidence.send([last := post_verdict("u-secret", 3, 4.0, profile="mine@2")])
    evidence.settle(instance.wait_for)
    expected = Accounts.load(tmp_path / "mine")
    expected.add([*account_verdicts("u-secret", [4] * 3), last])
    assert evidence.published()[-1][1] == expected.verdict("u-secret").model_dump()
    instance.wait_for(lambda: instance.metric("telescope_watch_lag") <= 2, "the lag to fall")

    assert instance.stop() == 0
    assert all(line.startswith("{") for line in instance.log.splitlines())
    assert PASSWORD not in instance.log
    assert "u-secret" not in instance.log


def test_a_missing_topic_gets_one_line(watch):
    instance = watch(account_topic="absent")
    assert instance.exit_status() == 2
    assert "The topic absent does not exist" in instance.log
