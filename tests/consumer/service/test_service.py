"""The plain path, on Apache Kafka."""

import json

import pytest
from kafka import KafkaConsumer, KafkaProducer

from consumer.kafka.polling import forget_silent_coordinator, insist_on_rejoining
from tests.support.kafka_broker import wait_for
from tests.support.stream import numbers, post

pytestmark = pytest.mark.kafka


def test_only_flagged_posts_are_published_with_their_key_and_tracing_headers(stream, start):
    headers = [("traceparent", b"00-abc-def-01"), ("cookie", b"private")]
    stream.send([post(0, "Nothing to see.")], partition=0)
    flagged = post(1, "Let us delve in.", author="u-5")
    stream.send([flagged], partition=1, key=b"k", headers=headers)
    instance = start(stream, publish="flagged", keep_fields="author", log_level="debug")
    stream.wait_until_committed()

    [record] = stream.read(stream.output)
    verdict = json.loads(record.value)
    assert (record.key, record.headers) == (b"k", headers[:1])
    assert (verdict["id"], verdict["label"], verdict["fields"]) == (
        "1",
        "machine",
        {"author": "u-5"},
    )
    assert verdict["source"] == {"topic": stream.input, "partition": 1, "offset": 0}
    assert instance.stop() == 0
    assert all(json.loads(line)["level"] for line in instance.log.splitlines())
    assert "delve" not in instance.log + record.value.decode()


def test_plain_text_from_two_topics_is_named_by_its_place(new_stream, start):
    first, second = new_stream(), new_stream()
    first.send([b"One."])
    second.send([b"{Two"])
    start(first, input_topic=f"{first.input},{second.input}", input_format="text")
    wait_for(lambda: len(first.verdicts()) == 2)
    assert first.verdict_ids() == sorted([f"{first.input}:0:0", f"{second.input}:0:0"])


def test_input_in_every_codec_is_read(stream, start):
    for index, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        options = {"bootstrap_servers": stream.broker.address, "compression_type": codec}
        with KafkaProducer(**options) as producer:
            # Long and repetitive, because a batch that does not shrink is sent as it is.
            stream.send([post(index, "again " * 500)], producer=producer)
    start(stream, kafka__compression_type="zstd")
    stream.wait_until_committed()
    assert stream.verdict_ids() == numbers(4)


def test_latest_skips_the_past_but_not_what_arrives_before_a_crash(stream, start):
    stream.send_posts(4)
    member = {"offset_reset": "latest", "kafka__group_instance_id": "only"}
    crashing = start(stream, "hold", **member)
    crashing.wait_for_event("reading")
    stream.send_posts(8, start=4)
    crashing.wait_until_holding()
    crashing.kill()
    start(stream, **member)
    stream.wait_until_committed()
    assert stream.verdict_ids() == numbers(8, start=4)


def test_latest_does_not_skip_the_posts_of_a_partition_added_later(stream, start):
    stream.send_posts(4)
    first = start(stream, offset_reset="latest")
    first.wait_for_event("reading")
    assert first.stop() == 0
    stream.broker.admin.create_partitions({stream.input: 3})
    with KafkaProducer(bootstrap_servers=stream.broker.address) as knows_of_it:
        stream.send_posts(8, start=4, partition=2, producer=knows_of_it)
    start(stream, offset_reset="latest")
    stream.wait_until_committed()
    assert stream.verdict_ids() == numbers(8, start=4)


def test_a_rare_language_does_not_wait_behind_a_busy_partitions_backlog(stream, start):
    """The busy partition's posts are all fetched before the rare one is even sent."""
    stream.send([post(number, lang="es") for number in range(3000)], partition=0)
    instance = start(stream, "hold", language_field="lang", window_size=50)
    instance.set("slow", "0.001")  # a tenth of a second for each window
    instance.wait_until_holding()
    stream.send([post("rare", lang="eu")], partition=1)
    instance.wait_for(lambda: instance.metric("telescope_lag", partition="1") == 1, "the lag")
    instance.clear("hold")
    wait_for(lambda: 1 in stream.committed())
    assert [verdict["language"] for verdict in stream.verdicts()].index("eu") < 500


def test_the_client_can_still_be_made_to_finish_a_rebalance(stream):
    with KafkaConsumer(bootstrap_servers=stream.broker.address, group_id=stream.group) as consumer:
        assert insist_on_rejoining(consumer), "kafka-python no longer has request_rejoin"
        assert forget_silent_coordinator(consumer), "kafka-python no longer has coordinator_dead"
    assert not insist_on_rejoining(object())
    assert not forget_silent_coordinator(object())


def test_memory_is_flat_with_a_backlog_ten_times_larger(new_stream, start):
    def resident_bytes(megabytes):
        stream = new_stream()
        stream.send([post(number, "x" * 100_000) for number in range(10 * megabytes)])
        instance = start(stream, "hold")
        instance.wait_until_holding()
        # The lag shows a probe after the assignment, by when reading has long been paused.
        wait_for(lambda: instance.metric("telescope_lag") == 10 * megabytes)
        stalled = "telescope_scorer_stalled_seconds"
        wait_for(lambda: instance.metric(stalled) > 4)
        return instance.metric("process_resident_memory_bytes")

    small, large = resident_bytes(15), resident_bytes(150)
    assert 0 < large < small + 15e6
