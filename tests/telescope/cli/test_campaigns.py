import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest

from telescope import Verdict
from tests.support.synthetic import text_rows, write_rows

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "town-forum.csv"
ROWS = list(csv.DictReader(EXAMPLE.read_text("utf-8").splitlines()))
CAMPAIGN = {row["id"] for row in ROWS if row["text"][0].isupper() and "Elm" not in row["text"]}
PETITION = {row["id"] for row in ROWS if "Elm" in row["text"]}
COLUMNS = ["--author-column", "author", "--time-column", "time"]


@pytest.fixture
def verdicts(tmp_path):
    made = [
        Verdict(id=name, label="human", profile="p@1", evidence=3.2 if name in CAMPAIGN else 0.1)
        for name in (row["id"] for row in ROWS)
    ]
    return write_rows(tmp_path / "verdicts.jsonl", [json.loads(each.to_json()) for each in made])


@pytest.fixture
def one_subject(monkeypatch):
    """In the place of the embedding model."""
    monkeypatch.setattr(
        "telescope.cli.campaigns.command.embedded", lambda _, texts: np.full((len(texts), 4), 0.5)
    )


def groups(done):
    assert done.returncode == 0, done.stderr
    return [(row["label"], set(row["posts"])) for row in map(json.loads, done.stdout.splitlines())]


@pytest.mark.models
def test_the_real_embedding_finds_one_brief_in_four_languages(invoke, verdicts):
    done = invoke("campaigns", EXAMPLE, *COLUMNS, "--verdicts", verdicts, "--json")
    assert groups(done) == [("machine", CAMPAIGN), ("copied", PETITION)]
    assert "cautious campaign thresholds" in done.stderr


@pytest.mark.models
@pytest.mark.slow
def test_the_manuals_example_finds_its_campaign_and_names_no_person(invoke, monkeypatch, tmp_path):
    page = (ROOT / "docs" / "campaigns.md").read_text("utf-8")
    [command] = re.findall(r"^telescope (campaigns examples.*)$", page, re.MULTILINE)
    monkeypatch.chdir(tmp_path)
    done = invoke(*command.replace("examples/", f"{ROOT}/examples/").split(), "--json")
    [(label, named), copied] = groups(done)
    assert (label, named <= CAMPAIGN, copied) == ("machine", True, ("copied", PETITION))
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], {"posts": []})


def test_review_takes_each_campaign_as_one_case(invoke, verdicts, one_subject, tmp_path):
    found = invoke("campaigns", EXAMPLE, *COLUMNS, "--verdicts", verdicts, "--json").stdout
    (tmp_path / "found.jsonl").write_text(found)
    options = ["--per-day", 5, "--audit", 0, "--campaigns", tmp_path / "found.jsonl", "--json"]
    [case] = map(json.loads, invoke("review", verdicts, *options).stdout.splitlines())
    assert (case["kind"], set(case["posts"])) == ("campaign", CAMPAIGN)


def test_the_table_and_a_file_with_no_times(invoke, verdicts, one_subject):
    done = invoke("campaigns", EXAMPLE, *COLUMNS[:2], "--verdicts", verdicts, "--human")
    assert re.findall(r"c-\d +(\w+) +(\d+)", done.stdout) == [
        ("machine", "8"),
        ("copied", "5"),
        ("human", "9"),
    ]
    assert "22 posts have no time" in done.stderr


@pytest.mark.slow
def test_without_verdicts_it_scores_and_a_quiet_day_is_said_plainly(invoke, tiny_profile, tmp_path):
    rows = [row | {"by": row["id"], "at": 3e5 * at + 1e9} for at, row in enumerate(text_rows(6))]
    options = ["--author-column=by", "--time-column=at", "--profile", tiny_profile, "--json"]
    done = invoke("campaigns", write_rows(tmp_path / "posts.jsonl", rows), *options)
    assert (groups(done), done.stderr.splitlines()[-1]) == ([], "No campaign among 6 posts.")


def test_edited_and_deleted_posts_count_as_they_stand(invoke, tmp_path):
    text = next(row["text"] for row in ROWS if row["id"] in PETITION)
    rows = [{"id": at, "author": f"u{at}", "text": text} for at in range(8)]
    rows += [{"id": 0, "op": "delete"}, {"id": 1, "op": "edit", "text": "I have changed my mind."}]
    rows += [{"author": "u2", "op": "erase"}]
    rules = [f"--{kind}-when=op == '{kind}'" for kind in ("delete", "edit", "erase")]
    file = write_rows(tmp_path / "posts.jsonl", rows)
    done = invoke("campaigns", file, "--author-column=author", *rules, "--json")
    assert groups(done) == [("copied", set("34567"))]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--author-column"),
        (["--author-column", "writer"], "writer"),
        ([*COLUMNS, "--hours", "0"], "--hours"),
        ([*COLUMNS, "--hours", "nan"], "--hours"),
        ([*COLUMNS, "--verdicts", EXAMPLE], "holds no verdicts"),
        ([*COLUMNS, "--report", EXAMPLE, "--overwrite"], EXAMPLE.name),
    ],
)
def test_what_is_wrong_is_named(invoke, options, cause):
    done = invoke("campaigns", EXAMPLE, *options)
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True), done.stderr


def test_a_report_replaces_an_earlier_one_and_nothing_else(invoke, verdicts, one_subject, tmp_path):
    command = "campaigns", EXAMPLE, *COLUMNS, "--verdicts", verdicts, "--report"
    (notes := tmp_path / "notes.html").write_text("Mine.")

    assert [invoke(*command, tmp_path / "r.html").returncode for _ in range(2)] == [0, 0]
    assert "--overwrite" in invoke(*command, notes).stderr
    assert notes.read_text() == "Mine."


@pytest.mark.slow
def test_the_report_shows_posts_as_text_side_by_side_and_fits_a_phone(
    invoke, verdicts, one_subject, browser, tmp_path
):
    trap = f'<img src="x" onerror="alert(1)"><script>alert(2)</script> {"w" * 300}'
    rows = [row | {"author": f"<b>{row['author']}"} for row in ROWS]
    first = next(row for row in rows if row["id"] in CAMPAIGN)
    first["text"] += trap
    file, report = write_rows(tmp_path / "posts.jsonl", rows), tmp_path / "report.html"
    invoke("campaigns", file, *COLUMNS, "--verdicts", verdicts, "--report", report)

    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    campaign = page.locator("section.machine")
    assert campaign.locator(".text").first.inner_text() == first["text"]
    assert campaign.locator("li").first.inner_text() == first["author"]
    assert [campaign.locator(each).count() for each in ("article", "li", "rect")] == [8, 8, 8]
    assert len({campaign.locator("article").nth(at).bounding_box()["y"] for at in range(3)}) == 1
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert requests == [report.as_uri()]
