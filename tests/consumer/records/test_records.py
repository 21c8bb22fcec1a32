"""From a record to its message."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatchBuilder

from consumer.kafka.messages import message_for
from consumer.kafka.topics import TopicFacts
from consumer.records.dead_letter import DeadLetter
from consumer.records.format_guard import FormatGuard, format_digest
from consumer.records.pace import FEWEST_TOKENS, FIRST_TOKENS, Pace
from consumer.records.reader import Edit, Outcome, PassedOver, Record, RecordReader
from consumer.settings import ServiceSettings
from telescope import Post, UserError, Verdict
from telescope.verdict import Deletion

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
    verdict = verdict.model_copy(update={"author": "ñ" * size})
    outcome = Outcome(read, READER.read(read) if is_bad else verdict)
    _, key, value, headers = message_for(outcome, TopicFacts("out", [], limit))
    assert DefaultRecordBatchBuilder.estimate_size_in_bytes(key, value, headers) <= limit
    assert json.loads(value).get("label") == (None if is_bad else "machine")


GOOD, BAD = READER.read(record(b'{"text": ""}')), READER.read(record(b"{}"))


def test_the_guard_stops_settings_that_have_read_no_posts():
    FormatGuard().check([BAD] * 19)
    with pytest.raises(UserError, match=r"31 of the last 32 .* TELESCOPE_TEXT_FIELD"):
        FormatGuard().check([BAD] * 31 + [None, GOOD])


def test_the_guard_only_reports_once_the_settings_have_read_posts():
    guard = FormatGuard()
    guard.check([GOOD] * 2)
    guard.check([BAD] * 1000)
    assert "1000 of the last 1000" in guard.problem
    guard.check([GOOD] * 51)
    assert guard.problem is None


def test_other_events_neither_trip_the_guard_nor_prove_the_settings():
    guard = FormatGuard()
    guard.check([PassedOver(), Deletion(id="1"), Edit(""), None] * 100)
    assert (guard.proven, guard.problem) == (False, None)


def test_the_digest_follows_the_settings_that_read_a_record_and_no_other():
    def digest(**settings):
        return format_digest(ServiceSettings(_env_file=None, **settings))

    reading = [{"text_field": "a"}, {"filter": "a"}, {"input_topic": "a"}, {"input_format": "text"}]
    assert len({digest(**each) for each in [{}, *reading]}) == 1 + len(reading)
    assert digest(profile="other", publish="all", keep_fields="a") == digest()


def reader_with(warn=pytest.fail, **settings):
    return RecordReader(ServiceSettings(_env_file=None, **settings), warn)


@pytest.mark.parametrize(
    ("given", "timestamp", "year"),
    [
        ("2020-01-01T00:00:00Z", 1_700_000_000_000, 2020),
        (None, 1_700_000_000_000, 2023),
        (None, -1, None),
        (None, 2**63 - 1, None),
    ],
)
def test_the_time_is_the_fields_or_else_the_records(given, timestamp, year):
    value = json.dumps({"text": "", "at": given, "by": 7}).encode()
    read = reader_with(time_field="at", author_field="by").read
    post = read(record(value)._replace(timestamp=timestamp))
    assert (post.author, post.time and post.time.year) == ("7", year)


def test_a_time_that_cannot_be_read_gets_one_warning_that_does_not_quote_it():
    warnings = []
    reader = reader_with(warnings.append, time_field="at")
    for _ in range(2):
        assert isinstance(reader.read(record(b'{"text": "", "at": "secret"}')), Post)
    [warning] = warnings
    assert "TELESCOPE_TIME_FIELD" in warning
    assert "secret" not in warning


@pytest.mark.parametrize("first", [b"{}", b'{"kind": "post", "text": ""}'])
def test_a_filter_gets_one_warning_if_it_matches_nothing(first):
    warnings = []
    reader = reader_with(warnings.append, filter="kind == 'post'")
    for value in [first] + [b"{}"] * 300:
        reader.read(record(value))
    assert ["TELESCOPE_FILTER" in each for each in warnings] == [True] * (first == b"{}")


def test_a_deletion_with_no_id_is_a_bad_record():
    assert reader_with(delete_when="gone").read(record(b'{"gone": true}')).cause == "missing_id"


def test_a_framed_record_read_as_json_names_the_setting():
    assert "INPUT_FORMAT=registry" in READER.read(record(b"\0\0\0\0\7\x04\xff")).detail
    assert "registry" not in READER.read(record('{"text": ""}'.encode("utf-16-be"))).detail


def test_the_pace_grows_for_a_fast_detector_and_shrinks_for_a_slow_one():
    pace, sizes = Pace(window_size=200, target_seconds=10), []
    for seconds_a_token in (0.001, 0.001, 0.001, 0.01, 100):
        pace.scored(1000, 1000 * seconds_a_token)
        sizes.append(pace.tokens)
    assert sizes == [4096, 8192, 10_000, 1000, FEWEST_TOKENS]


def test_the_pace_learns_nothing_from_posts_that_the_models_did_not_run_on():
    pace = Pace(window_size=200, target_seconds=10)
    repeated = Verdict(id="", label="human", score=1, tokens=500, profile="p")
    pace.judged([Outcome(record(b""), repeated)] * 200, seconds=0.01)
    assert pace.tokens == FIRST_TOKENS
