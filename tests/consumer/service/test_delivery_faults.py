"""Crashes, rebalances, stalls and outages, on Apache Kafka. None may lose a post."""

import signal
import time

import pytest

from tests.support.instance import SHORT_SESSION
from tests.support.kafka_broker import wait_for
from tests.support.rigged_service import POINTS
from tests.support.stream import numbers

pytestmark = pytest.mark.kafka


def assert_delivered(stream, count, delivery):
    ids = stream.verdict_ids()
    assert (ids if delivery == "exactly-once" else sorted(set(ids))) == numbers(count)


def stall_at(instance, point):
    instance.wait_for(lambda: not instance.has(f"{point}.SIGSTOP"), "the stall")


@pytest.mark.parametrize("point", POINTS)
def test_kill_9_loses_nothing(stream, start, point, delivery):
    stream.send_posts(20)
    settings = {
        "delivery": delivery,
        "kafka__group_instance_id": "only",  # so that its successor need not wait for the group
        "kafka__transaction_timeout_ms": 3000,
    }
    assert start(stream, f"{point}.SIGKILL", **settings).exit_status() == -signal.SIGKILL
    assert stream.committed() == {}
    assert bool(stream.verdicts("read_uncommitted")) == (point != "before_send")

    start(stream, **settings)
    stream.wait_until_committed()
    assert_delivered(stream, 20, delivery)


def test_partitions_kept_moved_and_moved_back_lose_and_repeat_nothing(new_stream, start, delivery):
    stream = new_stream(partitions=4)
    stream.send_posts(200)
    busy = start(stream, "hold", delivery=delivery, window_size=8)
    busy.wait_until_holding()

    visitor = start(stream, delivery=delivery)
    wait_for(
        lambda: len(visitor.partitions()) == 2 and list(stream.committed().values()) == [50] * 2
    )
    assert visitor.stop() == 0
    stream.send_posts(240, start=200)
    wait_for(lambda: len(busy.partitions()) == 4)

    busy.clear("hold")
    stream.wait_until_committed()
    assert stream.verdict_ids() == numbers(240)


def test_a_batch_that_outlasts_the_poll_interval_keeps_its_partitions(stream, start):
    stream.send_posts(100)
    instance = start(stream, "hold", window_size=8, kafka__max_poll_interval_ms=4000)
    instance.wait_until_holding()
    assignments = len(instance.events("reading"))
    time.sleep(6)
    instance.clear("hold")
    stream.wait_until_committed()
    assert len(instance.events("reading")) == assignments
    assert stream.verdict_ids() == numbers(100)


def test_a_rejected_commit_is_judged_again(stream, start):
    stream.send_posts(10)
    instance = start(stream, "before_commit.SIGSTOP", **SHORT_SESSION)
    stall_at(instance, "before_commit")
    describe = stream.broker.admin.describe_groups
    wait_for(lambda: not describe([stream.group])[stream.group]["members"], "the eviction")
    instance.process.send_signal(signal.SIGCONT)

    assert "CommitFailedError" in instance.wait_for_event("retrying")["error"]
    stream.wait_until_committed()
    assert_delivered(stream, 10, "at-least-once")
    assert len(stream.verdicts()) > 10


@pytest.mark.parametrize(
    ("point", "transaction_ms", "refusal"),
    [
        ("after_acknowledgement", 300_000, "CommitFailedError"),  # by its lost membership
        ("before_commit", 3000, "ProducerFencedError"),  # by its transaction's age
    ],
)
def test_a_stalled_instance_that_wakes_is_fenced(stream, start, point, transaction_ms, refusal):
    stream.send_posts(20)
    settings = {"delivery": "exactly-once", "kafka__transaction_timeout_ms": transaction_ms}
    stalled = start(stream, f"{point}.SIGSTOP", **settings, **SHORT_SESSION)
    stall_at(stalled, point)
    start(stream, delivery="exactly-once")
    stream.wait_until_committed()

    stalled.process.send_signal(signal.SIGCONT)
    assert refusal in stalled.wait_for_event("retrying")["error"]
    stalled.wait_for_event("reading", 2)
    assert len(stream.verdicts("read_uncommitted")) > 20
    assert stream.verdict_ids() == numbers(20)


def test_sigterm_mid_batch_finishes_the_window_and_exits_0(stream, start):
    stream.send_posts(100)
    instance = start(stream, "hold", window_size=8)
    instance.wait_until_holding()
    instance.process.terminate()
    instance.wait_for_event("draining")
    assert instance.get("/readyz") == (503, "stopping\n")
    instance.clear("hold")

    assert instance.exit_status() == 0
    assert 0 < len(stream.verdicts()) == sum(stream.committed().values()) <= 8


def test_a_hung_scorer_fails_healthz_and_does_not_hold_up_sigterm(stream, start):
    instance = start(stream, "hold", stall_seconds=2, drain_seconds=0.5)
    wait_for(lambda: instance.get("/healthz")[0] == instance.get("/readyz")[0] == 200)
    stream.send_posts(4)
    wait_for(lambda: "the scorer has been stuck" in instance.get("/healthz")[1])
    assert instance.get("/healthz")[0] == 503
    assert stream.broker.admin.describe_groups([stream.group])[stream.group]["members"]

    assert instance.stop() == 0
    assert stream.committed() == {}


def test_a_broken_device_exits_1_and_neither_dead_letters_nor_logs_a_post(stream, start):
    stream.send_posts(10)
    instance = start(stream, "broken")
    assert instance.exit_status() == 1
    assert instance.events("scorer_failed")[0]["error"] == "RuntimeError"
    assert "A post." not in instance.log  # which the exception's message quotes
    assert (stream.committed(), stream.verdicts(), stream.dead_letters()) == ({}, [], [])


@pytest.mark.long
def test_a_broker_down_for_a_minute_is_waited_for_and_sigterm_still_exits(kafka, new_stream, start):
    """One outage serves three instances, to keep the suite short."""
    streams = {delivery: new_stream() for delivery in ("at-least-once", "exactly-once")}
    waiting = [start(to, "hold", delivery=mode, stall_seconds=30) for mode, to in streams.items()]
    abandoned = new_stream()
    leaving = start(abandoned, "hold", drain_seconds=2)
    for stream in [*streams.values(), abandoned]:
        stream.send_posts(1000)
    for instance in [*waiting, leaving]:
        instance.wait_until_holding()
    memory = [instance.metric("process_resident_memory_bytes") for instance in waiting]

    kafka.stop(kill=True)
    try:
        back_at = time.monotonic() + 60
        for instance in [*waiting, leaving]:
            instance.clear("hold")
        assert leaving.stop() == 0
        time.sleep(max(0, back_at - time.monotonic()))
        for instance, before in zip(waiting, memory, strict=True):
            assert instance.get("/readyz") == (503, "the broker is not reached\n")
            assert instance.get("/healthz")[0] == 200
            assert instance.metric("telescope_posts_total") == 0
            assert instance.metric("process_resident_memory_bytes") < before + 20e6
            assert len(instance.events("broker_unreachable")) == 1
    finally:
        kafka.start()

    for delivery, stream in streams.items():
        stream.send_posts(1010, start=1000)
        stream.wait_until_committed()
        assert_delivered(stream, 1010, delivery)
    assert abandoned.committed() == {}
    for instance in waiting:
        wait_for(lambda instance=instance: instance.get("/readyz")[0] == 200)
        assert "Traceback" not in instance.log
