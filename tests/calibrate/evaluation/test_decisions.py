import json

import pytest
from scipy.stats import binomtest

from tests.support.synthetic import verdict_row, write_rows

# 10 flagged posts, of which 8 are generated, and 100 others, of which 10 are.
VERDICTS = [verdict_row(f"f{n}", 0.1) for n in range(10)]
VERDICTS += [verdict_row(f"u{n}", 0.9) for n in range(100)]
FLAGGED = [f"f{n},{'machine' if n < 8 else 'human'}" for n in range(10)]
OTHERS = [f"u{n},{'human' if n % 10 else 'machine'}" for n in range(100)]


@pytest.fixture
def evaluate(invoke, tmp_path):
    def run(lines, *options, header="id,decision", verdicts=VERDICTS, encoding="utf-8"):
        (tmp_path / "d.csv").write_text("\n".join([header, *lines]), encoding)
        file = write_rows(tmp_path / "v.jsonl", verdicts)
        return invoke("evaluate", file, "--decisions", tmp_path / "d.csv", "--no-schemes", *options)

    return run


@pytest.fixture
def figures(evaluate):
    def run(*arguments, **options):
        finished = evaluate(*arguments, "--json", **options)
        assert finished.returncode == 0, finished.stderr
        [result] = json.loads(finished.stdout)["results"]
        overall = {
            k: v["value"] if isinstance(v, dict) else v for k, v in result["overall"].items()
        }
        return result | overall | {"stderr": finished.stderr}

    return run


def test_reviewing_only_flags_gives_precision_and_no_recall(figures):
    found = figures(FLAGGED, "--daily-volume", 1100)

    assert (found["texts"], found["precision"]) == (10, 0.8)
    low, high = binomtest(8, 10).proportion_ci()
    expected = {"value": 0.8, "low": low, "high": high}
    assert found["by"]["language"]["es"]["precision"] == pytest.approx(expected, abs=1e-5)
    assert [found[name] for name in ("recall", "fpr", "auroc", "macro_f1")] == [None] * 4
    assert "recall cannot be known" in found["caveats"][0]["reason"]
    [row] = found["workload"]["rows"]
    assert (row["reviews"]["value"], row["false_positives"]["value"]) == (100, 20)


def test_a_topic_of_flags_alone_gives_no_flag_rate(figures):
    found = figures(FLAGGED[3:], verdicts=VERDICTS[:10])

    assert (found["precision"], found["recall"]) == (pytest.approx(5 / 7, abs=1e-5), None)
    assert found["workload"]["rows"][0]["reviews"] is None
    assert found["worst_false_positives"] == ["f8", "f9"]


@pytest.mark.parametrize("others", [10, 100])
def test_a_sample_of_the_unflagged_stands_for_them_all(figures, others):
    found = figures(FLAGGED + OTHERS[:others])

    assert (found["recall"], found["fpr"]) == pytest.approx((8 / 18, 2 / 92), abs=1e-5)
    assert (found["precision"], found["texts"]) == (0.8, 10 + others)
    assert (found["auroc"] is None) == (others == 10)


def test_a_small_sample_without_a_miss_promises_little_recall(figures):
    recall = figures(FLAGGED + OTHERS[1:6])["overall"]["recall"]

    assert (recall["value"], recall["low"] < 0.15) == (1, True)


@pytest.mark.slow
def test_the_terminal_and_the_report_say_that_recall_cannot_be_known(evaluate, tmp_path):
    shown = evaluate(FLAGGED, "--report", tmp_path / "r.html").stdout

    for text in (shown, (tmp_path / "r.html").read_text("utf-8")):
        assert "recall cannot be known" in text
        assert "80.0%" in text


def test_an_export_is_read_in_its_own_words_and_encoding(figures):
    lines = ["1;f0;Eliminación", "2;f1; eliminación", "3;f2;Aprobado", "4;f3;", "5;gone;Aprobado"]
    options = "--label-column", "acción", "--machine-label", "eliminación", "--encoding", "utf-16"

    found = figures(lines, *options, header="Informe\nID;Post ID;Acción", encoding="utf-16")

    assert (found["machine"], found["human"]) == (2, 1)
    assert "1 decisions that have no verdict: 'gone'" in found["stderr"]
    assert "no decision yet" in found["stderr"]


def test_the_ids_may_be_called_post_id(figures):
    assert figures(FLAGGED, header="post_id,label")["precision"] == 0.8


def test_an_id_that_was_exported_as_a_decimal_number_finds_its_post(figures):
    verdicts = [verdict_row(post, 0.1) for post in ("17", "18.0")]

    assert figures(["17.0,machine", "18.0,human"], verdicts=verdicts)["precision"] == 0.5


def test_a_filter_leaves_out_what_is_no_decision(figures):
    assert figures([*FLAGGED, "u0,pending"], "--filter", "decision != 'pending'")["texts"] == 10


def test_a_post_counts_once_and_not_at_all_if_moderators_disagree(figures):
    edits = [verdict_row("f0", 0.2), verdict_row("f1", 0.9)]

    found = figures([*FLAGGED, "f0,Generated", "f2,human"], verdicts=VERDICTS + edits)

    assert (found["machine"], found["human"]) == (7, 2)
    assert found["review"] == {
        "flagged": 10,
        "flagged_reviewed": 9,
        "unflagged": 100,
        "unflagged_reviewed": 0,
    }
    assert "both ways: 'f2'" in found["stderr"]


def test_a_decided_post_counts_though_moderators_deleted_it(figures):
    deletions = [{"schema": 1, "id": post, "deleted": True} for post in ("f0", "f1", "u0")]

    found = figures(FLAGGED, verdicts=VERDICTS + deletions)

    assert (found["machine"], found["precision"], found["review"]["unflagged"]) == (8, 0.8, 99)
    assert "Left out 1 verdicts of deleted posts" in found["stderr"]


QUEUE = "post_id,decision,kind,chance"
# An account's case also shows 10 of its posts that were not flagged.
CASES = [f"{line},account," for line in FLAGGED] + [f"u{n},machine,account," for n in range(10)]


def test_the_unflagged_posts_of_cases_say_nothing_of_recall(figures):
    found = figures(CASES, header=QUEUE)

    assert (found["precision"], found["recall"], found["missed"]) == (0.8, None, None)
    assert "review --audit" in found["caveats"][0]["reason"]


def test_an_audit_post_stands_for_as_many_as_its_chance_says(figures):
    # A day of 40 other posts with 10 drawn, and one of 50 with 5.
    audit = [f"u{10 + n},{'human' if n else 'machine'},audit,0.25" for n in range(10)]
    audit += [f"u{50 + n},{'human' if n > 1 else 'machine'},audit,0.1" for n in range(5)]
    too_short = [verdict_row(f"s{n}", None) for n in range(30)]

    found = figures(CASES + audit, header=QUEUE, verdicts=VERDICTS + too_short)

    missed = 10 + 1 / 0.25 + 2 / 0.1
    expected = missed, 8 / (8 + missed), (8 + missed) / 110, 2 / (102 - missed)
    names = "missed", "recall", "generated", "fpr"
    assert [found[name] for name in names] == pytest.approx(expected, abs=1e-5)
    assert 10 < found["overall"]["missed"]["low"] < missed < found["overall"]["missed"]["high"]
    assert (found["review"]["audited"], found["auroc"]) == (15, None)


def test_the_best_flags_do_not_vouch_for_the_unread_ones(figures):
    [row] = figures(CASES[:4], "--daily-volume", 110, header=QUEUE)["workload"]["rows"]

    assert (row["precision"]["low"], row["precision"]["high"]) == (0.4, 1)


@pytest.mark.parametrize(
    ("lines", "options", "cause"),
    [
        (["7,human"], {}, "The decisions have '7', and the verdicts 'f0'"),
        (["f0,removed", "f1,kept"], {}, "--machine-label"),
        (["1.23457E+18,human"], {}, "a spreadsheet has rounded"),
        (FLAGGED, {"header": "id,outcome"}, "--label-column"),
        (FLAGGED, {"header": "post,decision"}, "--id-column"),
        ([], {}, "has no rows"),
        (FLAGGED, {"verdicts": [{"text": "A post."}]}, "holds no verdicts"),
    ],
)
def test_decisions_that_cannot_be_joined_are_refused(evaluate, lines, options, cause):
    finished = evaluate(lines, **options)

    assert finished.returncode == 2
    assert cause in finished.stderr
