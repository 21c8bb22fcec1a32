"""Bad records, gaps and topics that refuse, on Apache Kafka."""

import json
from base64 import b64decode

import confluent_kafka
import pytest

from consumer.kafka.commits import to_commit
from telescope.events.decoding import MAX_RECORD_BYTES
from tests.support.kafka_broker import wait_for
from tests.support.stream import COMPACTED, numbers, post

pytestmark = pytest.mark.kafka


def test_an_output_topic_deleted_under_the_service_stops_it_uncommitted(stream, start):
    timeouts = {"kafka__request_timeout_ms": 3000, "kafka__delivery_timeout_ms": 4000}
    instance = start(stream, **timeouts, kafka__max_block_ms=3000)
    stream.send_posts(2)
    stream.wait_until_committed()
    stream.broker.admin.delete_topics([stream.output])
    wait_for(lambda: stream.output not in stream.broker.admin.list_topics())
    stream.send_posts(4, start=2)

    assert instance.exit_status() == 2
    assert f"The topic {stream.output} does not exist" in instance.log.splitlines()[-1]
    assert stream.committed() == {0: 1, 1: 1}


def test_an_input_topic_deleted_under_the_service_is_named_and_read_once_it_is_back(stream, start):
    instance = start(stream, kafka__metadata_max_age_ms=500)
    instance.wait_for_event("reading")
    stream.broker.admin.delete_topics([stream.input])
    assert (
        f"{stream.input} does not exist" in instance.wait_for_event("input_topic_missing")["advice"]
    )
    instance.wait_for(lambda: instance.get("/readyz")[0] == 503, "/readyz to fail")

    stream.broker.admin.create_topics({stream.input: {"num_partitions": 2}}, wait_for_metadata=True)
    stream.send_posts(4)
    stream.wait_until_committed()
    assert stream.verdict_ids() == numbers(4)


def test_an_output_topic_that_refuses_the_write_stops_it_uncommitted(new_stream, start, delivery):
    stream = new_stream(verdicts=COMPACTED)  # which takes no record without a key
    stream.send_posts(10)
    instance = start(stream, delivery=delivery)
    assert instance.exit_status() == 2
    assert "give posts keys" in instance.log.splitlines()[-1]
    assert stream.committed() == {}


def test_what_is_too_large_for_its_topic_is_cut_and_the_stream_goes_on(new_stream, start, delivery):
    small = {"max.message.bytes": "2000"}
    stream = new_stream(verdicts=small, dead_letters=small)
    bad = b"not JSON " * 1000
    stream.send([bad, bad, *(post(number, author="a" * 5000) for number in range(40))])
    start(stream, keep_fields="author", delivery=delivery)
    stream.wait_until_committed()

    letters = stream.dead_letters()
    assert [(each["truncated"], each["size"]) for each in letters] == [(True, len(bad))] * 2
    assert bad.startswith(b64decode(letters[0]["value_base64"]))
    assert stream.verdict_ids() == numbers(40)


def test_bad_records_get_dead_letters_with_their_bytes_and_cause(new_stream, start, delivery):
    stream = new_stream(partitions=1, posts={"max.message.bytes": str(2 * MAX_RECORD_BYTES)})
    bad = {
        "invalid_utf8": b'{"text": "\xff"}',
        "invalid_json": b'{"text": "secret',
        "missing_text": b'{"body": "secret"}',
        "text_not_string": b'{"text": 7}',
        "too_deep": b"[" * 100_000,
        "too_large": post("large", "x" * MAX_RECORD_BYTES),
    }
    stream.send([post(0), *bad.values(), post(1)], key=b"k", headers=[("b3", b"trace")])
    instance = start(stream, delivery=delivery)
    stream.wait_until_committed()

    letters = stream.dead_letters()
    assert [letter["cause"] for letter in letters] == list(bad)
    assert [letter["source"]["offset"] for letter in letters] == [1, 2, 3, 4, 5, 6]
    assert [b64decode(each["value_base64"]) for each in letters[:-1]] == list(bad.values())[:-1]
    assert letters[-1]["truncated"]
    assert {(each.key, *each.headers) for each in stream.read(stream.dead)} == {
        (b"k", ("b3", b"trace"))
    }
    assert stream.verdict_ids() == numbers(2)
    instance.wait_for_event("dead_letter", len(bad))
    assert instance.metric("telescope_dead_letters_total", cause="too_deep") == 1
    assert "secret" not in instance.log


def test_lone_surrogates_and_null_headers_are_not_bad_records(stream, start):
    stream.send([rb'{"id": "0", "text": "delve \ud83d"}'], partition=0)
    # kafka-python cannot send a header that has no value.
    producer = confluent_kafka.Producer({"bootstrap.servers": stream.broker.address})
    producer.produce(stream.input, post(1), partition=1, headers=[("traceparent", None)])
    assert producer.flush(60) == 0
    start(stream)
    wait_for(lambda: stream.committed() == {0: 1, 1: 1})
    assert (stream.verdict_ids(), stream.dead_letters()) == (numbers(2), [])


def test_a_header_name_that_is_not_utf8_halts_nothing(stream, start):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    headers = [(Latin1("año"), b"1"), ("b3", b"trace")]
    stream.send([post(0), post(1)], partition=0, headers=headers)
    start(stream)
    stream.wait_until_committed()
    assert stream.verdict_ids() == numbers(2)
    assert [record.headers for record in stream.read(stream.output)] == [headers[1:]] * 2


def test_a_tombstone_is_counted_and_passed_on(stream, start):
    stream.send([post(0), None], partition=0, key=b"k")
    instance = start(stream)
    wait_for(lambda: instance.metric("telescope_tombstones_total") == 1)
    published = [(each.key, each.value is None) for each in stream.read(stream.output)]
    assert published == [(b"k", False), (b"k", True)]


def test_a_wrong_text_field_stops_the_service_and_drains_nothing(stream, start):
    stream.send_posts(200)
    instance = start(stream, text_field="body")
    assert instance.exit_status() == 2
    assert "no field 'body'. Correct TELESCOPE_TEXT_FIELD" in instance.log.splitlines()[-1]
    assert (stream.committed(), stream.dead_letters()) == ({}, [])

    start(stream, text_field="body", stop_on_wrong_format=False)
    stream.wait_until_committed()
    assert len(stream.dead_letters()) == 200


def test_transaction_markers_and_aborted_posts_leave_no_lag(stream, start, delivery):
    stream.send_in_transactions([post(number) for number in range(6)], [post("aborted")])
    start(stream, delivery=delivery)
    stream.wait_until_committed()
    assert stream.committed() == {0: 6 + 1 + 3}
    assert stream.verdict_ids() == numbers(6)


def test_gaps_from_compaction_are_read_across(new_stream, start):
    stream = new_stream(partitions=1, posts=COMPACTED)
    stream.send_and_compact([b"a", b"b", b"b", b"b", b"c"])
    start(stream)
    stream.wait_until_committed()
    assert stream.verdict_ids() == ["0", "3", "4"]


def test_retention_that_overtakes_the_group_is_reported_and_the_rest_is_read(stream, start):
    member = {"offset_reset": "latest"}  # which must not apply here: it would skip what is left
    first = start(stream, **member)
    first.wait_for_event("reading")
    assert first.stop() == 0
    stream.send_posts(20, partition=0)
    stream.send_posts(25, start=20, partition=1)
    stream.broker.admin.delete_records({stream.partitions[0]: 15})

    instance = start(stream, **member)
    stream.wait_until_committed()
    assert stream.verdict_ids() == numbers(25, start=15)
    assert instance.wait_for_event("posts_expired")["offsets"] == 15
    assert instance.metric("telescope_expired_offsets_total") == 15


def test_a_commit_past_the_end_of_the_log_is_reported_and_skips_nothing(stream, start):
    stream.send_posts(4, partition=0)
    stream.broker.admin.alter_group_offsets(stream.group, to_commit({stream.partitions[0]: 99}))
    instance = start(stream)
    wait_for(lambda: stream.committed() == {0: 4})
    assert stream.verdict_ids() == numbers(4)
    assert (len(instance.events("log_truncated")), instance.events("posts_expired")) == (1, [])


def test_a_verdict_is_strict_json_whatever_the_post_keeps(stream, start):
    stream.send([b'{"text": "x", "a": NaN, "b": 1e999}'])
    start(stream, keep_fields="a,b")
    stream.wait_until_committed()
    [record] = stream.read(stream.output)
    assert json.loads(record.value, parse_constant=pytest.fail)["fields"] == {"a": None, "b": None}
