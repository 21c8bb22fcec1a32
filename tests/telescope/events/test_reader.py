import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope import Post, UserError
from telescope.accounts import AccountReset
from telescope.errors import BadRecordError
from telescope.events.fields import PostFields
from telescope.events.reader import Edit, EventReader, PassedOver
from telescope.events.rules import EventRules
from telescope.verdict import Deletion

TIME = datetime(2024, 3, 5, 18, 30, tzinfo=UTC)
SECONDS = int(TIME.timestamp())
RECORD_TIME = datetime(2025, 1, 1, tzinfo=UTC)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0123456789-/:. TZesMar"),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)


def reader(*fields, rules=None, **named):
    return EventReader(PostFields(*fields, **named), rules or EventRules())


def timed(value, received=RECORD_TIME):
    heard = []
    post = reader(time="at").read(
        {"text": "a", "at": value},
        "1",
        received=received,
        warn=lambda part, problem: heard.append(problem),
    )
    return post.time, heard


@pytest.mark.parametrize(
    "value",
    [
        *[kind(SECONDS * 1000**power) for power in range(4) for kind in (int, str, float)],
        f"{SECONDS}.0",
        TIME,
        "2024-03-05T18:30:00.000Z",
        "2024-03-05T19:30:00+01:00",
        "2024-03-05 18:30",
        "2024-03-05 18:30:00 UTC",
        "2024-03-05 19:30:00 +0100",
        "2024/03/05 18:30",
        "Tue, 05 Mar 2024 19:30:00 +0100",
        "Tue, 5 Mar 2024 13:30:00 EST",
        "Tue, 05 Mar 2024 18:30:00 GMT",
        "Tue Mar 05 18:30:00 +0000 2024",
        "Tue Mar 05 2024 19:30:00 GMT+0100 (Central European Standard Time)",
        "March 5, 2024 6:30 PM",
    ],
    ids=repr,
)
def test_a_time_is_read_as_platforms_give_it(value):
    assert timed(value) == (TIME, [])


@pytest.mark.parametrize("value", ["25/03/2024", "3/25/2024", "25.03.2024", "20240325"])
def test_a_date_that_reads_only_one_way_is_read(value):
    assert timed(value) == (datetime(2024, 3, 25, tzinfo=UTC), [])


@pytest.mark.parametrize("value", ["05/03/2024", "5.3.24 18:30", "05-03-2024"])
def test_an_ambiguous_date_is_not_guessed(value):
    time, [problem] = timed(value)
    assert time == RECORD_TIME
    assert f"{value!r} may have its day or its month first" in problem


@pytest.mark.parametrize(
    "value",
    ["ayer", "18:30", "March 2024", 0, 45356.77, 240305, 10**30, True, "5 Mar 2024 18:30 XYZ"],
)
def test_a_time_that_cannot_be_read_is_not_made_up(value):
    time, [problem] = timed(value)
    assert time == RECORD_TIME
    assert "cannot be read" in problem


@given(any_json)
def test_no_value_beside_the_text_loses_the_post(value):
    fields = reader("text", "x", "x", ["from_json(x)"], "x", "x")
    assert fields.read({"text": "hola", "x": value}, "1").text == "hola"


def test_an_author_may_be_a_number_and_a_language_a_list():
    fields = reader(author="user.id", language="langs")
    post = fields.read({"text": "a", "user": {"id": 0}, "langs": ["pt-BR"]}, "1")
    assert post == Post("a", "1", "pt", author="0")


@pytest.mark.parametrize(
    ("record", "text"),
    [
        ({"title": "Hola", "body": "Qué tal"}, "Hola\n\nQué tal"),
        ({"title": "Hola", "body": None}, "Hola"),
        ({"title": "Hola", "body": ""}, "Hola"),
        ({"body": "Qué tal"}, "Qué tal"),
    ],
)
def test_title_and_body_are_scored_together_though_one_is_missing(record, text):
    assert reader("paragraphs(title, body)").read(record, "1").text == text


def test_from_json_reads_a_string_and_mends_half_an_emoji():
    record = {"payload": json.dumps({"id": 7, "text": "a\ud83d"})}
    post = reader("from_json(payload).text", "from_json(payload).id").read(record, "1")
    assert post == Post("a\ufffd", "7")


@pytest.mark.parametrize(
    ("path", "payload", "cause"),
    [
        ("from_json(payload).text", "{", "invalid_json"),
        ("from_json(payload).text", "[" * 101 + "]" * 101, "too_deep"),
        ("from_json(payload).text", "[" * 100_000, "too_deep"),
        ("from_json(payload).text", None, "missing_text"),
        ("from_json(payload).text", '{"body": null}', "missing_text"),
        ("payload", ["a", {"type": "photo"}], "text_not_string"),
        ("paragraphs(title, body)", "", "missing_text"),
        ("payload", 7, "text_not_string"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_record_with_no_text_gives_its_cause(path, payload, cause):
    with pytest.raises(BadRecordError) as raised:
        reader(path).read({"payload": payload}, "1")
    assert raised.value.cause == cause


@pytest.mark.parametrize(
    ("path", "cause"),
    [("post-text", "not JMESPath"), ("fromjson(a)", "fromjson"), ("from_json(a, b)", "takes 1")],
)
def test_a_wrong_path_is_refused_before_any_record(path, cause):
    with pytest.raises(UserError, match=cause):
        PostFields(author=path).checked()


def test_a_time_in_the_future_is_missing_and_the_records_own_caps_a_later_one():
    assert timed("2071-01-01", None) == (
        None,
        ["the time '2071-01-01' is in the future, and is not used"],
    )
    assert timed("2071-01-01")[0] == timed("2025-06-01")[0] == RECORD_TIME
    assert timed(None, datetime(2071, 1, 1, tzinfo=UTC)) == (None, [])
    fast_clock = datetime.now(UTC) + timedelta(minutes=1)
    assert timed(fast_clock, None) == (fast_clock, [])


@pytest.mark.parametrize(
    ("path", "record"),
    [
        ("text", {"text": None}),
        ("a.text", {"a": {"text": None}}),
        ("text || caption", {"text": None}),
        ("text || caption", {"text": ""}),
        ("paragraphs(title, body)", {"body": None}),
        ("from_json(a).text", {"a": '{"text": null}'}),
    ],
)
def test_a_text_that_is_there_and_null_is_empty(path, record):
    assert reader(path).read(record, "1") == Post("", "1")


def test_a_text_in_pieces_is_joined():
    pieces = ["Ven a ", {"type": "bold", "text": "Oporto"}, ""]
    assert reader().read({"text": pieces}, "1").text == "Ven a Oporto"


def test_each_kind_of_event_is_read_as_what_it_is():
    rules = EventRules("op", "op == 'delete' || op == 'leave'", "op == 'edit'", "op == 'leave'")
    event = {"id": "p", "by": 7, "text": "a"}

    def read(op, **changes):
        values = event | {"op": op} | changes
        return reader(author="by", rules=rules).read(values, "1", received=TIME)

    assert [read(op) for op in ("", "new", "edit", "delete", "leave")] == [
        PassedOver(),
        Post("a", "p", author="7", time=TIME),
        Edit("a", "p", author="7", time=TIME),
        Deletion(id="p"),
        AccountReset(author="7", reset="erase", until=TIME),
    ]
    with pytest.raises(BadRecordError, match="account's deletion with no 'by'"):
        read("leave", by=None)
    with pytest.raises(UserError, match="TELESCOPE_AUTHOR_FIELD"):
        reader(rules=rules)
