import json
import os
import subprocess
import sys
from io import StringIO

import pytest
from rich.console import Console

from telescope import Detector, Post
from telescope.cli.verdict_table import VerdictTable
from telescope.verdict import Verdict
from tests.support.tiny_models import sample_texts

pytestmark = pytest.mark.slow

TEXTS = sample_texts()[:30]


@pytest.fixture
def posts(tmp_path):
    rows = [{"id": f"p{n}", "text": text, "label": "human"} for n, text in enumerate(TEXTS)]
    (tmp_path / "posts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "posts.jsonl"


def printed(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_file_gets_the_detectors_verdicts_in_order(invoke, tiny_profile, posts):
    result = invoke("score", posts, "--profile", tiny_profile, "--keep", "label")

    verdicts, expected = printed(result), Detector.load(tiny_profile).detect(TEXTS)
    assert [verdict["id"] for verdict in verdicts] == [f"p{n}" for n in range(len(TEXTS))]
    assert [verdict["score"] for verdict in verdicts] == pytest.approx(
        [verdict.score for verdict in expected], abs=1e-4
    )
    assert all(verdict["fields"] == {"label": "human"} for verdict in verdicts)
    assert f"{len(TEXTS)} posts:" in result.stderr


def test_a_lower_max_fpr_flags_fewer(invoke, tiny_profile, posts):
    usual = invoke("score", posts, "--profile", tiny_profile)
    strict = invoke("score", posts, "--profile", tiny_profile, "--max-fpr", 0.1)

    assert strict.returncode == 0
    assert strict.stdout.count('"machine"') < usual.stdout.count('"machine"')


def test_a_bad_row_is_named_and_the_others_keep_their_numbers(invoke, tiny_profile, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "one"}\n{"text": \n{"text": ""}\n')

    result = invoke("score", tmp_path / "a.jsonl", "--profile", tiny_profile)

    assert [(v["id"], v["reason"]) for v in printed(result)] == [
        ("1", "too_short"),
        ("3", "too_short"),
    ]
    assert "row 2 (line 2) was left out" in result.stderr


def test_a_chats_export_gives_verdicts_erasures_and_advice(invoke, tiny_profile, tmp_path):
    french = "Nous sommes arrivés très tard hier soir, mais ils avaient gardé le dîner au chaud."
    messages = [{"text": french, "by": "u"}, {"by": "u", "left": True}]
    (tmp_path / "a.json").write_text(json.dumps({"messages": messages}))
    options = "--rows", "messages", "--author-column", "by", "--erase-when", "left"

    result = invoke("score", tmp_path / "a.json", "--profile", tiny_profile, *options)

    verdict, erasure = printed(result)
    assert (verdict["author"], erasure["author"], erasure["reset"]) == ("u", "u", "erase")
    assert "French (fr) 1" in result.stderr


def test_a_wrong_column_is_refused_before_the_profile_is_read(invoke, posts):
    result = invoke("score", posts, "--text-column", "body", "--profile", "nowhere")

    assert result.returncode == 2
    assert "no column 'body'; it has 'id', 'text', 'label'" in result.stderr


def test_explain_shows_the_text_and_gives_json_its_tokens(invoke, tiny_profile, tmp_path):
    text = "The library opens at nine on weekdays, and the reading room stays open until eight."
    (tmp_path / "a.txt").write_text(text)
    command = ("score", tmp_path / "a.txt", "--profile", tiny_profile, "--explain")

    assert "The library opens" in invoke(*command).stdout
    [verdict] = printed(invoke(*command, "--json"))
    assert "".join(piece for piece, _ in verdict["explanation"]["tokens"]) == text


def test_a_slow_pipe_is_answered_at_once_and_may_close_early(tiny_profile, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "telescope", "score", "-", "--profile", tiny_profile],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=tmp_path,
        env={name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"},
    ) as process:
        for name in "ab":
            process.stdin.write(json.dumps({"id": name, "text": TEXTS[0]}).encode() + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == name
        process.stdout.close()
        process.stdin.write(b'{"text": "nobody reads the answer"}\n')
        process.stdin.flush()

        assert process.stderr.read() == b""


def test_the_table_shows_a_post_as_text_under_one_heading():
    console = Console(file=StringIO(), width=120)
    table = VerdictTable(console)
    verdict = Verdict(id="[red]7", label="undecided", reason="too_short", profile="p")

    for _ in range(2):
        table.add([Post("[bold]hi\x1b[2J\nthere")], [verdict])

    heading, first, second = console.file.getvalue().splitlines()
    assert "Verdict" in heading
    assert first == second
    assert "[red]7" in first
    assert "(too_short) [bold]hi [2J there" in first


@pytest.mark.parametrize("options", [[], ["--explain", "--json"]])
def test_deletions_keep_their_place_among_the_verdicts(invoke, tiny_profile, tmp_path, options):
    rows = ["a,new,7,1709663400,hola", "b,like,,,", "a,gone,,,", "a,gone,,,", "c,new,8,ayer,adiós"]
    (tmp_path / "a.csv").write_text("\n".join(["id,op,user,at,text", *rows]), "utf-8")

    result = invoke(
        *("score", tmp_path / "a.csv", "--profile", tiny_profile, *options),
        *("--filter", "op != 'like'", "--delete-when", "op == 'gone'"),
        *("--author-column", "user", "--time-column", "at"),
    )

    first, *deletions, last = printed(result)
    assert (first["id"], first["author"], first["time"]) == ("a", "7", "2024-03-05T18:30:00Z")
    assert deletions == [{"schema": 1, "id": "a", "deleted": True}] * 2
    assert (last["id"], last["author"], last["time"]) == ("c", "8", None)
    assert "row 5 (line 6): the time 'ayer' cannot be read" in result.stderr
    assert "Deletions: 2. Rows passed over: 1." in result.stderr
