import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from telescope import Detector
from tests.support.instance import ROOT
from tests.support.kafka_broker import wait_for
from tests.support.stream import post
from tests.support.tiny_models import sample_texts

pytestmark = pytest.mark.kafka


def test_a_teams_own_consumer_joins_its_rule_with_the_detector(stream, start, tiny_profile):
    texts = [*sample_texts(), "http://a.example http://b.example http://c.example"]
    verdicts = Detector.load(tiny_profile).detect(texts)
    # The profile's threshold is the median of these very texts, so one may lie right on it.
    clear = [
        (text, verdict.label)
        for text, verdict in zip(texts, verdicts, strict=True)
        if verdict.score is None or abs(verdict.score - verdict.threshold) > 1e-4
    ]
    stream.send([post(number, text) for number, (text, _) in enumerate(clear)])
    stream.group = "moderation"
    arguments = [stream.broker.address, stream.input, tiny_profile]
    example = start(stream, command=["examples.moderation_consumer", *arguments])
    example.wait_for(stream.caught_up, "the commit")

    lines = [json.loads(line) for line in example.log.splitlines() if line.startswith("{")]
    flagged = {int(line["review"]) for line in lines if "machine_generated" in line["reasons"]}
    assert flagged == {number for number, (_, label) in enumerate(clear) if label == "machine"}
    assert flagged
    assert str(len(clear) - 1) in [
        each["review"] for each in lines if "many_links" in each["reasons"]
    ]


def test_dead_letters_fed_back_are_judged_once_the_setting_is_fixed(stream, start):
    stream.send([b'{"id": "new", "body": "Hello."}', b"not JSON"], key=b"k")
    before = start(stream)
    stream.wait_until_committed()
    before.stop()

    start(stream, text_field="text || body")
    script = ROOT / "examples" / "feed_back_dead_letters.py"
    command = [sys.executable, script, stream.broker.address, stream.dead, "missing_text"]
    assert subprocess.check_output(command, text=True) == "Sent back: 1\n"
    [record] = wait_for(lambda: stream.read(stream.output))
    assert (record.key, json.loads(record.value)["id"]) == (b"k", "new")


def test_cases_reach_ospreys_topic_in_its_envelope(stream, start):
    case = {"schema": 1, "id": "2026-03-01/u-5", "kind": "account", "posts": ["p-17"]}
    values = [json.dumps(case).encode(), None, json.dumps(case).encode()]
    stream.send(values, partition=0, key=case["id"].encode())
    stream.group = "cases-to-osprey"
    arguments = [stream.broker.address, stream.input, stream.output]
    example = start(stream, command=["examples.cases_to_osprey", *arguments])
    example.wait_for(stream.caught_up, "the commit")

    first, again = stream.verdicts()
    assert datetime.fromisoformat(first["send_time"]).tzinfo == UTC
    action = {"action_id": int(first["data"]["action_id"]), "action_name": "telescope_case"}
    assert first["data"] == again["data"] == action | {"data": case}
