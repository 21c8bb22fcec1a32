"""`telescope replay`, on Apache Kafka and tiny models."""

import json
import os
import pty
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest
from kafka import KafkaProducer

from consumer.records.outcome import Reading
from consumer.records.record import Record
from consumer.replay.bounds import Bound
from consumer.replay.later_events import Fate, LaterEvents
from consumer.replay.topic_range import TopicRange
from consumer.settings import ServiceSettings
from telescope import Detector, Post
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
    rules = {"FILTER": "!like", "DELETE_WHEN": "gone", "EDIT_WHEN": "edit"}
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


@pytest.fixture
def changed(stream, monkeypatch):
    """Six short posts in offsets 0 to 5, which later events change. `kept` ends as it began."""
    settings = {"DELETE_WHEN": "gone", "EDIT_WHEN": "edit", "ERASE_WHEN": "left"}
    settings |= {"AUTHOR_FIELD": "by", "EVIDENCE_TOPIC": stream.evidence, "PUBLISH": "too_short"}
    for name, value in settings.items():
        monkeypatch.setenv(f"TELESCOPE_{name}", value)

    def send(name, value, partition=0):
        stream.send([value], partition, key=name.encode(), timestamp_ms=1_700_000_000_000)

    for name in ("kept", "edited", "deleted", "tombstoned", "erased", "restored"):
        send(name, post(name, by=f"u-{name}"))
    send("restored", post("restored", gone=True))
    send("edited", post("edited", "New.", edit=True, by="u-edited"))
    send("deleted", post("deleted", gone=True), partition=1)
    send("tombstoned", None)
    send("u-erased", b'{"left": true, "by": "u-erased"}', partition=1)
    send("restored", post("restored", edit=True, by="u-restored"))
    return stream


def test_an_old_range_brings_back_nothing_and_withdraws_nothing_that_stands(changed, replay):
    changed.send([post("pad", gone=True)] * 7, partition=1)
    changed.send([post("deleted", gone=True), b'{"left": true, "by": "u-erased"}'], partition=1)
    done = replay(changed, "--to-offset", 7, "--output-topic", changed.output)
    assert len([row for row in rows(done) if "label" in row]) == 6
    for topic in (changed.output, changed.evidence):
        keys = {record.key for record in changed.read(topic)}
        assert {key for key in keys if not key.startswith(b"erase:")} == {b"kept"}


def test_the_whole_range_gives_the_flags_that_stand_and_all_the_evidence(changed, replay):
    rows(replay(changed, "--output-topic", changed.output))
    assert changed.verdict_ids() == ["edited", "kept", "restored"]
    evidence = [json.loads(record.value) for record in changed.read(changed.evidence)]
    judged = Counter(line["id"] for line in evidence if "label" in line)
    assert judged == {"kept": 1, "edited": 2, "deleted": 1, "tombstoned": 1, "restored": 2}
    assert [line["author"] for line in evidence if "reset" in line] == ["u-erased"]


def test_texts_exports_posts_as_they_stand_now(changed, replay):
    exported = rows(replay(changed, "--texts"))
    assert [row["id"] for row in exported] == ["kept", "edited", "restored"]
    edit = {"id": "edited", "text": "New.", "author": "u-edited", "time": "2023-11-14T22:13:20Z"}
    assert exported[1] == edit
    assert ids(replay(changed, "--texts", "--to-offset", 6)) == ["kept"]


def test_a_deletion_that_arrives_during_a_replay_is_seen(stream):
    stream.send([post(0)], partition=0)
    settings = ServiceSettings(bootstrap_servers=[stream.broker.address], delete_when="gone")
    reading = Reading(Record(stream.input, 0, 0, 1, None, b"", []), Post("A post.", id="0"))
    records = TopicRange(settings, stream.partitions, Bound(), Bound())
    with closing(records), closing(LaterEvents(settings, records)) as later:
        later.catch_up()
        assert later.fate_of(reading) is Fate.STANDS
        stream.send([post(0, gone=True)], partition=1)
        later.catch_up()
        assert later.fate_of(reading) is Fate.GONE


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
