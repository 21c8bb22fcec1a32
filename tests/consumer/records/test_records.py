"""From a Kafka record to what it holds."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from consumer.records.dead_letter import DeadLetter
from consumer.records.reader import RecordReader
from consumer.records.record import Record
from consumer.settings import ServiceSettings
from telescope import Post
from telescope.events.reader import Edit, PassedOver

READER = RecordReader(ServiceSettings.model_construct())
# A high surrogate before a low one would be a pair in JSON, so a dot follows each lone one.
lone_surrogates = st.characters(categories=["Cs"]).map(lambda half: (f"{half}.", "\ufffd."))
whole_characters = st.characters(codec="utf-8").map(lambda each: (each, each))
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["text", "id", "a"]), inner),
    max_leaves=5,
)


def record(value):
    return Record("posts", 0, 7, 0, None, value, [])


def assert_dead_letter(value, *causes):
    letter = DeadLetter.model_validate_json(READER.read(record(value)).to_json(100_000))
    assert (letter.value, letter.size, letter.source.offset) == (value, len(value), 7)
    assert letter.cause in causes


@given(json_values)
def test_json_is_a_post_only_with_a_text_and_is_otherwise_kept_in_a_dead_letter(event):
    value = json.dumps(event).encode()
    match event:
        case {"text": None | ""}:
            assert READER.read(record(value)) == PassedOver()
        case {"text": str(text)}:
            assert READER.read(record(value)).text == text
        case {"text": list()}:
            reject()  # a text in pieces, which the tests of events cover
        case {"text": _}:
            assert_dead_letter(value, "text_not_string")
        case _:
            assert_dead_letter(value, "missing_text")


@given(st.text(), st.integers(1, 11), st.binary())
def test_a_damaged_record_is_kept_in_a_dead_letter_that_names_the_damage(text, lost, noise):
    value = json.dumps({"text": text}).encode()
    assert_dead_letter(value[:-lost], "invalid_json")
    assert_dead_letter(value[:-2] + b"\xff" + noise + value[-2:], "invalid_utf8")


@given(st.lists(whole_characters | lone_surrogates, min_size=1), st.booleans())
def test_all_that_a_poster_can_type_arrives_but_for_half_an_emoji(characters, escaped):
    typed, expected = map("".join, zip(*characters, strict=True))
    value = json.dumps({"text": typed}, ensure_ascii=escaped).encode(errors="surrogatepass")
    post = READER.read(record(value))
    assert (post.id, post.text) == ("posts:0:7", expected)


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
    value = json.dumps({"text": "Hello.", "at": given, "by": 7}).encode()
    read = reader_with(time_field="at", author_field="by").read
    post = read(record(value)._replace(timestamp=timestamp))
    assert (post.author, post.time and post.time.year) == ("7", year)


def test_a_time_that_cannot_be_read_gets_one_warning_that_does_not_quote_it():
    warnings = []
    reader = reader_with(warnings.append, time_field="at")
    for _ in range(2):
        assert isinstance(reader.read(record(b'{"text": "Hello.", "at": "secret"}')), Post)
    [warning] = warnings
    assert "TELESCOPE_TIME_FIELD" in warning
    assert "secret" not in warning


@pytest.mark.parametrize("first", [b"{}", b'{"kind": "post", "text": "Hello."}'])
def test_a_filter_gets_one_warning_if_it_matches_nothing(first):
    warnings = []
    reader = reader_with(warnings.append, filter="kind == 'post'")
    for value in [first] + [b"{}"] * 300:
        reader.read(record(value))
    assert ["TELESCOPE_FILTER" in each for each in warnings] == [True] * (first == b"{}")


def test_a_deletion_that_names_no_post_or_account_is_a_bad_record():
    gone = record(b'{"gone": true}')
    assert reader_with(delete_when="gone").read(gone).cause == "missing_id"
    assert reader_with(erase_when="gone", author_field="by").read(gone).cause == "missing_author"


def test_a_framed_record_read_as_json_names_the_setting():
    assert "INPUT_FORMAT=registry" in READER.read(record(b"\0\0\0\0\7\x04\xff")).detail
    assert "registry" not in READER.read(record('{"text": "Hello."}'.encode("utf-16-be"))).detail


def test_no_text_is_passed_over_unless_it_is_an_edit():
    assert reader_with(input_format="text").read(record(b"")) == PassedOver()
    emptied = reader_with(edit_when="edit").read(record(b'{"text": null, "edit": true}'))
    assert (type(emptied), emptied.text) == (Edit, "")


def test_a_text_field_that_is_always_empty_gets_one_warning():
    warnings = []
    reader = reader_with(warnings.append, text_field="title")
    for _ in range(300):
        reader.read(record(b'{"title": null, "text": "Hello."}'))
    assert ["TELESCOPE_TEXT_FIELD" in each for each in warnings] == [True]


def test_the_records_timestamp_caps_a_posts_time():
    sent = record(b'{"text": "Hello.", "at": "2024-01-01T00:00:00Z"}')
    post = reader_with(time_field="at").read(sent._replace(timestamp=86_400_000))
    assert post.time == datetime(1970, 1, 2, tzinfo=UTC)
