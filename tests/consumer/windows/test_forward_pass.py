"""From records to messages, with no broker."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.record.default_records import DefaultRecordBatchBuilder

from consumer.kafka.messages import message_for
from consumer.kafka.topics import TopicFacts
from consumer.records.dead_letter import DeadLetter
from consumer.records.record import Record
from consumer.settings import ServiceSettings
from consumer.windows.forward_pass import ForwardPass
from consumer.windows.pace import FEWEST_TOKENS, FIRST_TOKENS, Pace
from consumer.windows.routing import Outputs
from telescope import Verdict
from telescope.accounts import AccountReset
from telescope.errors import BadRecordError
from telescope.monitor import BatchReport
from telescope.settings import BatchLimits
from telescope.verdict import Deletion, Source
from tests.support.rigged_service import CheapDetector
from tests.support.stream import post

FLAGGED = post("p", "Let us delve.")
EVENTS = {"delete_when": "gone", "edit_when": "edit"}
EDITED, DELETED = post("p", edit=True), post("p", None, gone=True)


def record(value, key=None, headers=()):
    return Record("posts", 0, 7, 0, key, value, list(headers))


def forward_with(**settings):
    return ForwardPass(ServiceSettings(_env_file=None, **settings), 10, pytest.fail)


@pytest.mark.parametrize(
    ("settings", "key", "withdrawal", "keys"),
    [
        ({}, b"k", None, [b"k", b"k"]),
        ({}, None, None, [None]),
        ({"forward_tombstones": False}, b"k", None, [b"k"]),
        ({"output_key": "id"}, b"p", None, [b"p", b"p"]),
        (EVENTS, b"k", EDITED, [b"p", b"p"]),
        ({"delete_when": "gone"}, b"k", DELETED, [b"p", b"p"]),
        (EVENTS | {"output_key": "input"}, b"k", EDITED, [b"k", b"k"]),
        (EVENTS | {"output_key": "input"}, b"k", DELETED, [b"k", b"k"]),
        (EVENTS | {"output_key": "input"}, None, DELETED, [None, b"p"]),
    ],
)
def test_a_tombstone_has_the_key_of_the_verdict_that_it_withdraws(
    tmp_path, settings, key, withdrawal, keys
):
    forward = forward_with(**settings)
    readings = forward.read([record(FLAGGED, key), record(withdrawal, key)])
    outcomes = forward.judge(readings, CheapDetector(tmp_path))
    messages = list(forward.route(outcomes, Outputs(TopicFacts("out", [], 10_000))))
    assert [message.key for message in messages] == keys
    assert [message.value is None for message in messages] == [False, True][: len(keys)]


def test_a_window_ends_with_the_post_that_brings_it_to_its_tokens():
    long = record(post("p", "x" * FIRST_TOKENS * 2))  # two thirds of them
    assert len(forward_with().read([long, record(None), long, long])) == 3


@given(st.integers(1000, 5000), *[st.integers(0, 3000)] * 3)
def test_every_message_fits_its_topic_and_keeps_its_meaning(limit, key_size, header_size, size):
    about, name = record(b"", headers=[("baggage", b"h" * header_size)]), "n" * size
    source, error = Source(topic="posts", partition=0, offset=7), BadRecordError("too_deep", "")
    values = {
        "label": Verdict(
            id=name, label="machine", profile="p", author=name, fields={"a": "ñ" * size}
        ),
        "cause": DeadLetter.of(b"[" * size, source, error),
        "deleted": Deletion(id=name),
        "reset": AccountReset(author=name, reset="erase", until=0),
    }
    for meaning, value in values.items():
        _, *sent = message_for(about, value, TopicFacts("out", [], limit), b"k" * key_size)
        assert DefaultRecordBatchBuilder.estimate_size_in_bytes(*sent) <= limit
        assert json.loads(sent[1])[meaning] == getattr(value, meaning)


def scored(tokens):
    return Verdict(id="", label="human", score=1, tokens=tokens, profile="p")


def test_the_pace_grows_for_a_fast_detector_and_shrinks_for_a_slow_one():
    pace, sizes = Pace(target_seconds=10), []
    for seconds in (1, 1, 1, 10, 100_000):
        pace.count_batch(BatchReport(1, 1000, 0, seconds, 0, BatchLimits.of()))
        pace.judged([scored(1000)], seconds)
        sizes.append(pace.tokens)
    assert sizes == [4096, 8192, 10_000, 1000, FEWEST_TOKENS]


def test_the_pace_learns_nothing_from_posts_that_the_models_did_not_run_on():
    pace = Pace(target_seconds=10)
    pace.judged([scored(500)] * 200, seconds=0.01)
    assert pace.tokens == FIRST_TOKENS
