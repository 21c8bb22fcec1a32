"""The service on the embedded broker. These need no Java."""

import json
import re

import pytest

from consumer.demo.round_trip import MAX_UNREAD_BYTES, round_trip
from consumer.demo.samples import sample_posts, scorecard
from telescope import Detector, Post, Verdict
from telescope.settings import Settings
from tests.support.rigged_service import CheapDetector
from tests.support.synthetic import text_rows, write_rows
from tests.support.tiny_models import sample_texts

pytestmark = pytest.mark.slow


def test_the_samples_get_a_table_and_a_summary(invoke, tiny_profile, monkeypatch):
    monkeypatch.setenv("TELESCOPE_KAFKA__SECURITY_PROTOCOL", "SASL_SSL")  # for a real cluster
    done = invoke("demo", "--profile", tiny_profile)
    assert done.returncode == 0, done.stderr
    rows = [line.split() for line in done.stdout.splitlines()[1 : len(sample_posts()) + 1]]
    assert [row[0] for row in rows] == [post.id for post in sample_posts()]
    assert {row[2] for row in rows} >= {"es", "ca", "gl", "eu", "pt", "en"}
    flagged = sum(row[1] == "machine" for row in rows)
    assert f"{len(rows)} posts: {flagged} flagged" in done.stdout
    assert "Written by a language model" in done.stdout
    assert "Today's review queue" in done.stdout
    assert re.search(r"^ *a language +(machine|human) ", done.stdout.replace(" model ", " "), re.M)


@pytest.mark.models
def test_the_demo_ends_with_a_flagged_account_and_its_case(invoke):
    accounts, _, queue = invoke("demo").stdout.rpartition("By author")[2].partition("review queue")
    assert "a language model machine" in accounts
    assert re.search(r" 1 +account +a language", queue)
    assert "Cervantes" not in queue


def test_a_users_authors_markup_and_deletions_reach_the_accounts(
    invoke, tiny_profile, tmp_path, monkeypatch
):
    texts = [row["text"] for row in text_rows(5)]
    texts.append(f"<b>{texts[0]}</b>")  # a repeat, once its markup is read
    rows = [{"id": n, "text": text, "by": "u-1", "lang": "en"} for n, text in enumerate(texts)]
    file = write_rows(tmp_path / "posts.jsonl", [*rows, {"id": 1, "gone": True}])
    monkeypatch.setenv("TELESCOPE_DELETE_WHEN", "gone")
    monkeypatch.setenv("TELESCOPE_LANGUAGE_FIELD", "lang")
    done = invoke("demo", file, "--author-column=by", "--markup=html", "--profile", tiny_profile)
    author, _, posts, *_ = done.stdout.splitlines()[-1].split()
    assert (author, posts) == ("u-1", "5")  # the deleted post goes on counting


def test_a_users_file_gives_the_detectors_verdicts_as_json(invoke, tiny_profile, tmp_path):
    texts = sample_texts()
    file = tmp_path / "posts.jsonl"
    file.write_text("".join(json.dumps({"body": text}) + "\n" for text in texts))
    done = invoke("demo", file, "--json", "--text-column", "body", "--profile", tiny_profile)
    verdicts = [json.loads(line) for line in done.stdout.splitlines()]
    expected = Detector.load(tiny_profile).detect(texts)
    assert [verdict["id"] for verdict in verdicts] == [verdict.id for verdict in expected]
    scores = [verdict.score for verdict in expected]
    assert [verdict["score"] for verdict in verdicts] == pytest.approx(scores, abs=1e-4)


def test_far_more_than_the_broker_keeps_comes_back_in_order(tmp_path, capsys):
    sizes = [5000] * 2000 + [MAX_UNREAD_BYTES - 100, MAX_UNREAD_BYTES, 0]
    posts = [Post("x" * size, id=str(number)) for number, size in enumerate(sizes)]
    with round_trip(Settings(), lambda monitor: CheapDetector(tmp_path)) as service:
        verdicts = [verdict for _, verdicts in service.judge(posts) for verdict in verdicts]
    assert [verdict.id for verdict in verdicts] == [*map(str, range(2001)), "2002"]
    assert "Post 2001 was left out" in capsys.readouterr().err


@pytest.mark.parametrize(("content", "cause"), [("", "holds no post"), (None, "Cannot read")])
def test_a_file_with_no_posts_gets_one_line(invoke, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "posts.txt").write_text(content)
    done = invoke("demo", tmp_path / "posts.txt")
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert cause in line


def test_the_scorecard_names_every_mistake():
    def verdict(name, truth, label):
        return Verdict(id=name, label=label, profile="p", fields={"label": truth, "author": "A"})

    lines = scorecard(
        [
            verdict("hit", "machine", "machine"),
            verdict("miss", "machine", "human"),
            verdict("short", "machine", "undecided"),
            verdict("classic", "human", "machine"),
        ]
    )
    assert lines[:2] == [
        "Written by a language model: 1 of 3 flagged. Missed: miss, short.",
        "Public-domain classics: 1 of 1 wrongly flagged (classic).",
    ]
