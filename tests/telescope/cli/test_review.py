import json

import pytest

from telescope.cli.review.links import LinkTemplate
from telescope.verdict import Source
from tests.support.failing_writes import FAULTS, assert_one_plain_line, fail_each_write
from tests.support.made_up_days import lone_post, posts_by

EVENTS = [
    *posts_by("person", [0.2, -1, 0.4, 1]),
    *posts_by("bot\x1b[2J", [4, 3.5, 3]),
    lone_post("p-1", 3.5, day=1),
]
CAMPAIGN = {"schema": 1, "id": "c-1", "label": "machine", "posts": ["person-0", "p-1"]}
CAMPAIGN |= {"authors": ["person"], "first": None, "last": None, "score": 4.1}
CAMPAIGN |= {"threshold": 3.0, "summary": ""}


@pytest.fixture
def review(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, events=EVENTS, **files):
        (tmp_path / "v.jsonl").write_text("".join(each.to_json() + "\n" for each in events))
        for option, text in files.items():
            name = f"{option}.{'jsonl' if option == 'campaigns' else 'csv'}"
            (tmp_path / name).write_text(text, "utf-8")
            options += f"--{option}", name
        return invoke("review", "v.jsonl", "--per-day", 20, *options)

    return run


def cases(finished):
    assert finished.returncode == 0, finished.stderr
    return [json.loads(line) for line in finished.stdout.splitlines()]


def test_a_case_has_the_documented_fields_and_an_audit_comes_by_default(review):
    account, audit, post = cases(review("--json"))

    assert account == {
        "schema": 1,
        "id": "2026-01-01/bot\x1b[2J",
        "day": "2026-01-01",
        "rank": 1,
        "kind": "account",
        "author": "bot\x1b[2J",
        "posts": [each.id for each in EVENTS[4:7]],
        "score": pytest.approx(4.63, abs=0.01),
        "chance": None,
        "summary": "Together, this account's 3 posts look generated. Suspect posts: 3.",
    }
    assert (audit["kind"], audit["rank"], audit["chance"]) == ("audit", None, 0.25)
    assert (post["day"], post["kind"], post["author"]) == ("2026-01-02", "post", None)


def test_the_table_prints_no_escape_sequence_and_the_note_counts_the_cases(review):
    finished = review()

    assert "bot [2J" in finished.stdout
    assert "\x1b" not in finished.stdout
    assert "3 cases in 2 days, of at most 20 a day: 1 account, 1 audit, 1 post." in finished.stderr


def test_the_last_days_alone_are_as_they_are_among_all(review):
    assert cases(review("--json", "--days", 1)) == cases(review("--json"))[2:]


def test_the_summary_follows_its_setting(review, monkeypatch):
    monkeypatch.setenv("TELESCOPE_SUMMARY_LANGUAGE", "gl")

    assert cases(review("--json"))[0]["summary"].startswith("En conxunto")


def test_decisions_and_campaigns_are_read_from_their_files(review):
    def kinds(*options, **files):
        return [case["kind"] for case in cases(review("--json", "--audit", 0, *options, **files))]

    assert kinds(decisions="Post ID;Decision\np-1;Human\n") == ["account"]
    assert kinds(decisions="post_id,decision,kind,chance\n", campaigns="") == ["account", "post"]
    assert kinds("--human-label", "kept", decisions="id,label\np-1,kept\n") == ["account"]
    assert kinds(campaigns=json.dumps(CAMPAIGN)) == ["account", "campaign"]
    assert "no decision in" in review(decisions="post_id,decision\n7,human\n").stderr


def test_a_topic_of_flags_alone_is_refused_only_where_it_has_authors(review):
    source = Source(topic="posts", partition=0, offset=0)
    flags = [each.model_copy(update={"source": source}) for each in EVENTS[4:]]

    assert "only flagged verdicts" in review(events=flags).stderr
    assert len(cases(review("--json", "--complete", events=flags))) == 2
    assert len(cases(review("--json", events=flags[-1:]))) == 1


@pytest.mark.parametrize(
    ("options", "files", "cause"),
    [
        (["--audit", 5], {}, "5% is 0.05"),
        (["--audit", "nan"], {}, "5% is 0.05"),
        (["--link", "javascript:alert({id})"], {}, "must start with https://"),
        (["--link", "https://{id}.example.org/"], {}, "a fixed host"),
        (["--link", "https://example.org/{post}"], {}, "needs {id}"),
        (["--report", "v.jsonl", "--overwrite"], {}, "is an input"),
        (["--report", "r.html"], {"posts": "id,text\n9,A post.\n"}, "--id-column"),
        (["--report", "r.html"], {"posts": "id,body\np-1,A post.\n"}, "--text-column"),
        ([], {"campaigns": '{"schema": 1, "id": "c-1"}'}, "is not a campaign"),
        ([], {"decisions": "post_id,decision\np-1,maybe\n"}, "'maybe'"),
    ],
)
def test_a_mistake_is_refused_with_its_cause_and_no_output(review, options, files, cause):
    finished = review(*options, **files)

    assert (finished.returncode, finished.stdout) == (2, "")
    assert cause in finished.stderr


def test_a_report_replaces_an_earlier_one_and_nothing_else(review, tmp_path):
    (tmp_path / "notes.html").write_text("Mine.")

    assert [review("--report", "r.html").returncode for _ in range(2)] == [0, 0]
    assert "--overwrite" in review("--report", "notes.html").stderr


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_write_leaves_the_earlier_report(review, invoke, tmp_path, fault):
    review("--report", "out/r.html")
    command = "review", "v.jsonl", "--per-day", 1, "--report", "out/r.html"

    assert_one_plain_line(fail_each_write(tmp_path / "out", lambda: invoke(*command), fault))


def test_a_name_cannot_leave_its_place_in_a_link():
    links = LinkTemplate("https://example.org/@{author}/{id}")

    assert (
        links.of("../a?b#{author}", "ñ") == "https://example.org/@%C3%B1/..%2Fa%3Fb%23%7Bauthor%7D"
    )
    assert (links.of("..", "ana"), links.of("17", None)) == (None, None)
