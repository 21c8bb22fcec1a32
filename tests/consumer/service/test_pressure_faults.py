"""Quotas, posters, logs that cannot be written, and large backlogs, on Apache Kafka."""

import fcntl
import os
import threading
from pathlib import Path

import pytest
from kafka import KafkaProducer

from consumer.kafka.publisher import Publisher, drop_unsent
from consumer.settings import ServiceSettings
from tests.support.kafka_broker import wait_for
from tests.support.stream import numbers, post

pytestmark = pytest.mark.kafka

IMAGE = b'{"id": "image", "media": ["a.png"]}'


def test_a_producer_quota_slows_it_down_and_it_finishes(stream, start, delivery):
    """At 20 kB a second, the first window of 256 verdicts outlasts its timeout."""
    stream.broker.limit_producer(stream.group, bytes_a_second=20_000)
    stream.send([post(number, note="x" * 1000) for number in range(256)], partition=0)
    timeouts = {"kafka__transaction_timeout_ms": 2000, "kafka__request_timeout_ms": 2000}
    instance = start(
        stream, delivery=delivery, keep_fields="note", kafka__client_id=stream.group, **timeouts
    )
    stream.wait_until_committed(seconds=240)
    ids = stream.verdict_ids()
    assert (ids if delivery == "exactly-once" else sorted(set(ids))) == numbers(256)
    assert instance.metric("telescope_retries_total") > 0


def test_records_without_the_field_after_a_restart_stop_only_settings_that_never_worked(
    stream, start
):
    stream.send_posts(4, partition=0)
    first = start(stream)
    stream.wait_until_committed()
    assert first.stop() == 0
    stream.send([IMAGE] * 64, partition=1)

    assert start(stream, text_field="body").exit_status() == 2
    assert stream.dead_letters() == []

    instance = start(stream)
    stream.wait_until_committed()
    assert len(stream.dead_letters()) == 64
    assert "no field 'text'" in instance.wait_for_event("wrong_format")["problem"]
    assert instance.metric("telescope_wrong_format") == 1
    stream.send_posts(12, start=4)
    stream.wait_until_committed()
    assert instance.metric("telescope_wrong_format") == 0


def test_posts_with_only_an_image_are_passed_over_and_stop_no_new_group(stream, start):
    stream.send([post(number, [None, ""][number % 2]) for number in range(60)], partition=0)
    stream.send([post("words")], partition=0)
    instance = start(stream)
    stream.wait_until_committed()
    assert (stream.verdict_ids(), stream.dead_letters()) == (["words"], [])
    instance.wait_for(lambda: instance.metric("telescope_passed_over_total") == 60, "the count")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
@pytest.mark.parametrize("fault", ["blocked", "full"])
def test_it_works_and_ends_on_sigterm_when_its_log_cannot_be_written(stream, start, fault):
    unread, pipe = os.pipe()
    os.write(pipe, bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
    with Path("/dev/full").open("w") as full:
        stream.send([post(number) if number % 2 else b"bad" for number in range(200)], partition=0)
        instance = start(stream, stderr=pipe if fault == "blocked" else full)
        stream.wait_until_committed()
        assert instance.stop() == 0
    os.close(unread)
    os.close(pipe)
    assert len(stream.verdicts()) == len(stream.dead_letters()) == 100


def test_long_posts_after_short_ones_make_windows_no_longer(stream, start):
    """At 10,000 tokens a second, a quarter of the drain is time for 10 of the long posts."""
    instance = start(stream, drain_seconds=4, log_level="debug")
    instance.set("slow", "0.0001")
    instance.wait_for_event("reading")
    stream.send([post(number, "short one") for number in range(1000)], partition=0)
    stream.wait_until_committed()
    instance.wait_for(lambda: instance.metric("telescope_posts_total") == 1000, "the count")
    short = [each["records"] for each in instance.events("window_committed")]
    instance.set("hold")
    stream.send([post(number, "x" * 3000) for number in range(40)], partition=0)
    instance.clear("hold")
    stream.wait_until_committed()
    long = [each["records"] for each in instance.events("window_committed")][len(short) + 1 :]
    assert max(long) <= 11 < max(short)


def test_work_for_partitions_that_have_moved_is_cancelled(stream, start):
    stream.send([post(number, "x" * 30) for number in range(100)], partition=0)
    first = start(stream, "hold")
    first.set("slow", "0.1")  # a second for each post
    first.wait_until_holding()
    start(stream, "hold").wait_for_event("reading")
    first.wait_for_event("reading", 2)
    first.process.terminate()  # so that it takes no new window
    first.wait_for_event("draining")
    first.clear("hold")
    assert first.exit_status() == 0
    assert first.events("drain_timed_out") == first.events("scorer_failed") == []
    assert stream.verdicts() == []


def test_a_backlog_on_240_partitions_has_the_same_cap(new_stream, start):
    stream = new_stream(partitions=240)
    instance = start(stream, "hold")
    instance.wait_for_event("reading")
    idle = instance.metric("process_resident_memory_bytes")
    with KafkaProducer(bootstrap_servers=stream.broker.address, batch_size=2**20) as producer:
        for _ in range(2):
            stream.send([post(0, image="x" * 500_000)] * 240, producer=producer)
    instance.wait_for(lambda: instance.metric("telescope_lag") == 480, "the lag")
    assert instance.metric("process_resident_memory_bytes") < idle + 150e6  # of 240 MB
    instance.clear("hold")
    stream.wait_until_committed()
    assert len(stream.verdicts()) == 480


@pytest.mark.parametrize("api_version", ["", "3.0"], ids=["limit known", "limit unknown"])
def test_verdicts_that_each_fit_a_small_topic_do_not_fail_together(
    new_stream, start, delivery, api_version
):
    stream = new_stream(verdicts={"max.message.bytes": "2000"})
    stream.send_posts(200)
    pinned = {"kafka__api_version": api_version} if api_version else {}
    instance = start(stream, delivery=delivery, kafka__linger_ms=50, **pinned)
    instance.wait_for(stream.caught_up, "the commit")
    assert stream.verdict_ids() == numbers(200)


def test_closing_a_publisher_drops_what_is_unsent_and_ends_its_thread(stream):
    settings = ServiceSettings(
        bootstrap_servers=[stream.broker.address], kafka={"linger_ms": "60000"}
    )
    before = set(threading.enumerate())
    publisher = Publisher(settings)
    publisher.producer.send(stream.output, b"unsent")
    assert drop_unsent(publisher.producer), "kafka-python no longer has producer._sender"
    publisher.close()
    wait_for(lambda: set(threading.enumerate()) <= before, "the sender to end")
    assert stream.read(stream.output) == []
    assert not drop_unsent(object())
