"""`telescope replay`, on Apache Kafka and tiny models."""

import json
import os
import pty
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from kafka import KafkaProducer

from consumer.replay.bounds import Bound
from consumer.replay.topic_range import TopicRange
from consumer.settings import ServiceSettings
from telescope import Detector
from tests.support.instance import ROOT
from tests.support.stream import COMPACTED, numbers, post
from tests.support.tiny_models import sample_texts

pytestmark = pytest.mark.kafka


@pytest.fixture
def replay(kafka, invoke, monkeypatch, tiny_profile):
    monkeypatch.setenv("TELESCOPE_BOOTSTRAP_SERVERS", kafka.address)
    monkeypatch.setenv("TELESCOPE_PROFILE", str(tiny_profile))
    return lambda stream, *options: invoke("replay", "--topic", stream.input, *options)


def rows(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def ids(done):
    return sorted(row["id"] for row in rows(done))


def test_it_gives_the_detectors_verdicts_and_leaves_no_group(stream, replay, tiny_profile):
    texts = sample_texts()
    stream.send([post(number, text) for number, text in enumerate(texts)])
    groups = {group["group_id"] for group in stream.broker.admin.list_groups()}
    verdicts = sorted(rows(replay(stream)), key=lambda verdict: int(verdict["id"]))

    expected = [verdict.score for verdict in Detector.load(tiny_profile).detect(texts)]
    assert [verdict["score"] for verdict in verdicts] == pytest.approx(expected, abs=1e-4)
    assert verdicts[3]["source"] == {"topic": stream.input, "partition": 1, "offset": 1}
    assert {group["group_id"] for group in stream.broker.admin.list_groups()} <= groups


def test_the_output_topic_gets_what_the_service_would_publish(stream, replay):
    stream.send([post(number, text) for number, text in enumerate(sample_texts())], key=b"k")
    printed = rows(replay(stream, "--output-topic", stream.output))
    flagged = [verdict for verdict in printed if verdict["label"] == "machine"]
    assert 0 < len(flagged) < len(printed)
    assert stream.verdicts() == flagged
    assert {record.key for record in stream.read(stream.output)} == {b"k"}


def test_events_give_deletion_lines_and_the_services_tombstones(stream, replay, monkeypatch):
    rules = {"FILTER": "!like", "DELETE_WHEN": "gone", "EDIT_WHEN": "edit", "OUTPUT_KEY": "id"}
    for name, value in (rules | {"PUBLISH": "too_short"}).items():
        monkeypatch.setenv(f"TELESCOPE_{name}", value)
    edit = post(0, sample_texts()[0], edit=True)
    events = [post(0), post(1), post(2), b'{"like": true}', edit, post(1, None, gone=True)]
    stream.send(events, partition=0)
    done = replay(stream, "--output-topic", stream.output)

    assert [row["id"] for row in rows(done)] == ["0", "1", "2", "0", "1"]
    assert rows(done)[-1] == {"schema": 1, "id": "1", "deleted": True}
    assert stream.latest_by_key(stream.output).keys() == {"2"}
    assert "Passed over: 1. Deletions: 1." in done.stderr


def test_markup_and_cascade_reach_the_detector(stream, replay):
    text = sample_texts()[0]
    stream.send([post(0, text), post(1, f"<p><b>{text}</b></p>")])
    plain, tagged = rows(replay(stream, "--markup", "html"))
    assert plain["score"] == pytest.approx(tagged["score"], abs=1e-4)
    assert "Turn the cascade off" in replay(stream, "--cascade").stderr


def test_the_documented_uses_run_in_a_shell(new_stream, tiny_profile, tmp_path):
    stream = new_stream(posts={"retention.ms": "-1"})
    texts = [f"{number}. {text}" for number in range(100) for text in sample_texts()[:2]]
    stream.send(
        [post(number, text, label="human", lang="es") for number, text in enumerate(texts)],
        timestamp_ms=1_600_000_000_000,
    )
    stream.send(
        [post("new", sample_texts()[2], label="machine", lang="es")], timestamp_ms=1_700_000_000_000
    )
    uses = (ROOT / "docs" / "replay.md").read_text().split("## Uses")[1]
    script = "".join(re.findall(r"```sh\n(.*?)```", uses, re.DOTALL))
    settings = stream.environment(profile=tiny_profile, language_field="lang")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env=os.environ | settings | path,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    files = [tmp_path / name for name in ("history.jsonl", "a.jsonl", "b.jsonl")]
    history, a, b = ([json.loads(line) for line in file.read_text().splitlines()] for file in files)
    assert sorted(row["text"] for row in history) == sorted(texts)
    labels = {verdict["id"]: verdict["label"] for verdict in a}
    flips = sum(verdict["label"] != labels[verdict["id"]] for verdict in b)
    assert flips
    assert f"Verdicts that flip: {flips}" in done.stdout
    assert "AUROC" in done.stdout


def test_progress_goes_to_the_terminal_and_only_posts_to_the_pipe(stream):
    stream.send_posts(4)
    screen, terminal = pty.openpty()
    done = subprocess.run(
        [sys.executable, "-m", "telescope", "replay", "--texts"],
        env=os.environ | stream.environment() | {"TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=terminal,
    )
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", 0) as output, suppress(OSError):  # Linux's end of a terminal
        while chunk := output.read(4096):
            shown += chunk
    assert ids(done) == numbers(4)
    assert re.search(rb"Replaying.*4/4", shown)


def test_texts_exports_posts_with_their_kept_fields(stream, replay, monkeypatch):
    monkeypatch.setenv("TELESCOPE_PROFILE", "never-loaded")
    monkeypatch.setenv("TELESCOPE_KEEP_FIELDS", "label")
    monkeypatch.setenv("TELESCOPE_LANGUAGE_FIELD", "lang")
    stream.send([post(0, "Año\n\x1b[2J", label="human", lang="es")])
    done = replay(stream, "--texts")
    assert rows(done) == [{"id": "0", "text": "Año\n\x1b[2J", "label": "human", "language": "es"}]
    assert "\x1b" not in done.stdout


def test_ranges_by_offset_and_partition(stream, replay):
    stream.send_posts(10, partition=0)
    stream.send_posts(14, start=10, partition=1)

    def read(*options):
        return ids(replay(stream, "--texts", *options))

    assert read("--from-offset", 3, "--to-offset", 5) == ["13", "3", "4"]
    assert read("--partition", 1, "--to-offset", 99) == numbers(14, start=10)
    assert read("--from-offset", 99) == []
    stream.broker.admin.delete_records({stream.partitions[0]: 8})
    assert read("--partition", 0, "--from-offset", 0) == ["8", "9"]


def test_ranges_by_time(stream, replay):
    now = int(time.time())
    for number, hours_ago in enumerate([5, 3, 1]):
        stream.send([post(number)], timestamp_ms=1000 * (now - 3600 * hours_ago))

    def read(*options):
        return ids(replay(stream, "--texts", *options))

    assert read("--since", "4h") == ["1", "2"]
    assert read("--since", "4h", "--until", "1h30m") == ["1"]
    assert read("--until", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now - 3 * 3600))) == [
        "0"
    ]
    assert read("--since", "1m") == []


def test_it_ends_on_an_empty_topic(stream, replay):
    done = replay(stream)
    assert rows(done) == []
    assert done.stderr.startswith("0 posts")


def test_it_ends_on_a_compacted_topic(new_stream, replay):
    stream = new_stream(partitions=1, posts=COMPACTED)
    stream.send_and_compact([b"a", b"b", b"b", b"b", b"c"])
    assert ids(replay(stream, "--texts")) == ["0", "3", "4"]
    assert ids(replay(stream, "--texts", "--to-offset", 3)) == ["0"]


def test_it_ends_on_a_transactional_topic_with_a_transaction_still_open(stream, replay):
    stream.send_in_transactions([post(number) for number in range(4)], [post("aborted")])
    with KafkaProducer(bootstrap_servers=stream.broker.address, transactional_id="open") as late:
        late.init_transactions()
        late.begin_transaction()
        stream.send([post("open")], producer=late)
        assert ids(replay(stream, "--texts")) == numbers(4)
        late.abort_transaction()


def test_it_ignores_what_arrives_later_and_outlives_retention(stream, capsys):
    stream.send_posts(10, partition=0)
    settings = ServiceSettings(bootstrap_servers=[stream.broker.address])
    records = TopicRange(settings, stream.partitions, Bound(), Bound())
    stream.send_posts(20, start=10)
    stream.broker.admin.delete_records({stream.partitions[0]: 6})
    read = []
    while records.offsets_left:
        read += records.read(100)
    records.close()
    assert [record.offset for record in read] == [6, 7, 8, 9]
    assert "6 offsets" in capsys.readouterr().err


def test_bad_records_are_reported_and_the_rest_is_scored(stream, replay):
    stream.send([post(0), b"{secret", None, post(1)], partition=0, key=b"k")
    done = replay(stream)
    assert ids(done) == numbers(2)
    assert f"{stream.input}:0:1 was left out (invalid_json)" in done.stderr
    assert "Bad records: 1. Tombstones: 1." in done.stderr
    assert "secret" not in done.stderr


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--topic", "absent"], "does not exist"),
        (["--topic", "no spaces"], "--topic is not valid"),
        (["--output-topic", "absent"], "does not exist"),
        (["--topic", "same", "--output-topic", "same"], "Name another"),
        (["--texts", "--output-topic", "other"], "Leave one"),
        (["--partition", 2], "Choose from 0 to 1"),
        (["--since", "yesterday"], "such as 30m"),
        (["--since", "1h", "--until", "2h"], "Swap"),
        (["--since", "1h", "--from-offset", 0], "Give only one"),
        (["--from-offset", -1], "count from 0"),
    ],
)
def test_a_mistake_gets_one_line(stream, replay, options, advice):
    done = replay(stream, *options)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert advice in line
