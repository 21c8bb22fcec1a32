import json
import re

import pytest

from telescope.accounts import AccountReset
from telescope.accounts.score import CAUTIOUS
from telescope.profiles.profile import Profile
from telescope.verdict import Deletion
from tests.support.failing_writes import FAULTS, assert_one_plain_line, fail_each_write
from tests.support.made_up_accounts import START, account_verdicts, post_verdict

EVENTS = [
    *account_verdicts("person", [0.2, -1, 0.4, 1], day=0),
    *account_verdicts("newcomer", [4], day=0),
    *(post_verdict("bot", day, 4, day=day) for day in range(7)),
    Deletion(id="bot-0"),
    *account_verdicts("erased", [4] * 5, day=0),
    AccountReset(author="erased", reset="erase", until=START),
]


@pytest.fixture
def accounts(invoke, tmp_path):
    def run(events, *options, extra=""):
        file = tmp_path / "verdicts.jsonl"
        file.write_text("".join(event.to_json() + "\n" for event in events) + extra)
        return invoke("accounts", file, *options)

    return run


def test_json_lists_every_author_with_the_most_suspect_first(accounts):
    done = accounts(EVENTS, "--json", "--top", 1, extra='{"schema": 1, "id": "half"}\nnonsense\n')

    verdicts = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(each["author"], each["label"], each["posts"]) for each in verdicts] == [
        ("bot", "machine", 7),
        ("person", "human", 4),
        ("newcomer", "undecided", 1),
    ]
    assert "3 accounts: 1 flagged as machine" in done.stderr
    assert "Lines left out: 2" in done.stderr


def test_the_table_shows_the_top(accounts):
    done = accounts(EVENTS, "--top", 2)
    rows = [line.split()[:4] for line in done.stdout.splitlines()[1:]]
    assert rows == [["bot", "machine", "7", "7"], ["person", "human", "4", "0"]]


def test_the_threshold_is_the_profiles(accounts, tmp_path):
    built_in = Profile.load("smollm2-135m")
    lenient = CAUTIOUS.model_copy(update={"threshold": 50})
    table = built_in.thresholds.model_copy(update={"accounts": lenient})
    built_in.save(tmp_path / "mine", table)

    done = accounts(EVENTS, "--json", "--profile", tmp_path / "mine")

    assert json.loads(done.stdout.splitlines()[0])["label"] == "human"
    assert "cautious" not in done.stderr


def test_without_a_profile_the_verdicts_whole_id_chooses_the_thresholds(accounts, monkeypatch):
    default = Profile.load("default")
    own, cascade = (default.id(default.thresholds, each) for each in (False, True))

    def threshold(*ids):
        verdicts = [post_verdict("a", n, 0.0, profile=each) for n, each in enumerate(ids)]
        done = accounts(verdicts, "--json")
        return json.loads(done.stdout)["threshold"], "cautious" in done.stderr

    fitted = default.thresholds.accounts.threshold
    assert threshold(own) == threshold(own, cascade) == (fitted, False)
    for ids in (["default@00000000"], ["mine@1"], [own, "mine@1"]):
        assert threshold(*ids) == (CAUTIOUS.threshold, True)
    monkeypatch.setenv("TELESCOPE_PROFILE", "default")
    assert threshold("mine@1") == (fitted, False)


def test_an_account_that_pastes_one_text_is_shown_wherever_it_ranks(accounts, tmp_path):
    pasted = account_verdicts("paster", [0.0] * 200, text_digest="same")

    done = accounts(EVENTS + pasted, "--top", 1, "--report", tmp_path / "report.html")

    assert "paster (199 repeats)" in done.stderr
    assert "paster</bdi>: 199 repeats" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_write_leaves_the_earlier_report(accounts, tmp_path, fault):
    (folder := tmp_path / "out").mkdir()
    (folder / "report.html").write_text("earlier")
    options = ["--report", folder / "report.html", "--overwrite", "--profile", "smollm2-135m"]
    assert_one_plain_line(fail_each_write(folder, lambda: accounts(EVENTS, *options), fault))


def test_the_report_charts_each_post_and_keeps_names_as_text(accounts, tmp_path):
    name, report = "<script>[red]\x1b[2J", tmp_path / "report.html"
    times = ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"]
    odd = [post_verdict(f"{name}{n}", 0, 0.0, time=time) for n, time in enumerate(times)]

    done = accounts(EVENTS + odd, "--report", report)

    page = report.read_text()
    assert page.count("<circle") == 7 + 4 + 1 + 2
    places = [float(x) for x in re.findall(r'<circle cx="([\d.]+)%', page)[:7]]
    assert places == pytest.approx([9 + 89 * day / 6 for day in range(7)], abs=0.01)
    assert "<script>" not in page
    assert "<script>[red] [2J" in done.stdout


def test_a_report_replaces_no_file_unasked(accounts, tmp_path):
    (report := tmp_path / "report.html").write_text("mine")

    assert accounts(EVENTS, "--report", report).returncode == 2
    assert report.read_text() == "mine"
    assert accounts(EVENTS, "--report", report, "--overwrite").returncode == 0
    assert accounts(EVENTS, "--report", report).returncode == 0  # its own report
    done = accounts(EVENTS, "--report", tmp_path / "verdicts.jsonl", "--overwrite")
    assert "is an input" in done.stderr


@pytest.mark.parametrize(
    ("events", "extra", "cause"),
    [
        (account_verdicts("a", [3, 4, None]), "", "needs them all"),
        (account_verdicts(None, [0, 1]), "", "--author-column"),
        ([post_verdict("a", 0, None, label="human")], "", "has evidence"),
        ([], "id,text\n1,hello\n", "holds no verdicts"),
        ([], "", "holds no verdicts"),
    ],
)
def test_a_file_that_cannot_judge_accounts_gets_one_line(accounts, events, extra, cause):
    done = accounts(events, extra=extra)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in line


def test_a_complete_file_of_flagged_verdicts_is_taken_when_told(accounts):
    assert "machine" in accounts(account_verdicts("a", [4] * 5), "--complete").stdout
