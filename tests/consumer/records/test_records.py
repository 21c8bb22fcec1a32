"""From a record to the message that it owes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatchBuilder

from consumer.kafka.messages import message_for
from consumer.kafka.topics import TopicFacts
from consumer.records.dead_letter import DeadLetter
from consumer.records.format_guard import FormatGuard
from consumer.records.reader import Outcome, Record, RecordReader
from consumer.settings import ServiceSettings
from telescope import Post, UserError, Verdict

READER = RecordReader(ServiceSettings.model_construct())
any_text = st.text(st.characters(codec=None))


def record(value, key=None, headers=()):
    return Record("posts", 0, 7, 0, key, value, list(headers))


@given(st.binary())
def test_any_bytes_are_a_post_or_a_dead_letter_that_keeps_them(value):
    result = READER.read(record(value))
    assert isinstance(result, Post) or DeadLetter.model_validate_json(
        result.to_json(100_000)
    ).value == value  # fmt: skip


@given(any_text)
def test_nothing_that_a_poster_can_type_is_a_bad_record(text):
    post = READER.read(record(json.dumps({"text": text}).encode()))
    assert post.id == "posts:0:7"
    assert post.text.encode().count(b"a") == text.count("a")


@given(st.integers(1000, 5000), *[st.integers(0, 3000)] * 3, st.booleans())
def test_every_message_fits_its_topic(limit, key_size, header_size, size, is_bad):
    read = record(b"\xff" * size + b"\xff", b"k" * key_size, [("baggage", b"h" * header_size)])
    verdict = Verdict(id="ñ" * size, label="machine", profile="p", fields={"a": "ñ" * size})
    outcome = Outcome(read, READER.read(read) if is_bad else verdict)
    _, key, value, headers = message_for(outcome, TopicFacts("out", [], limit))
    assert DefaultRecordBatchBuilder.estimate_size_in_bytes(key, value, headers) <= limit
    assert json.loads(value).get("label") == (None if is_bad else "machine")


def test_the_guard_stops_a_wrong_format_but_not_a_burst_on_a_working_stream():
    good, bad = READER.read(record(b'{"text": ""}')), READER.read(record(b"{}"))
    FormatGuard().check([bad] * 19)
    with pytest.raises(UserError, match="TELESCOPE_TEXT_FIELD"):
        FormatGuard().check([bad] * 31 + [None, good])

    working = FormatGuard()
    working.check([good] * 1000)
    working.check([bad] * 900)
    with pytest.raises(UserError, match="950 of the last 1000"):
        working.check([bad] * 50)
