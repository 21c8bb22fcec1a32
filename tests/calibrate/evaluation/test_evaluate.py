import json
import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from calibrate.evaluation.results import evaluate_run
from calibrate.evaluation.run import Run
from calibrate.reports.report import report_html
from telescope.profiles.profile import Profile
from telescope.scoring.measurement import Measurement
from telescope.text.sameness import text_digest
from tests.support.failing_writes import FAULTS, assert_one_plain_line, fail_each_write
from tests.support.synthetic import scores_of, text_rows, verdict_row, write_rows
from tests.support.tiny_models import sample_texts, write_spec

pytestmark = pytest.mark.slow

HUMAN = [verdict_row(f"h{n}", score, "human") for n, score in enumerate([0.2, 0.6, 0.7, 0.9])]
MACHINE = [
    verdict_row(f"m{n}", score, "Generated", fields={"generator": generator})
    for n, (score, generator) in enumerate([(0.1, "a"), (0.3, "a"), (0.8, "b"), (None, "b")])
]


@pytest.fixture
def evaluate(invoke, tmp_path):
    return lambda rows, *options: invoke(
        "evaluate", write_rows(tmp_path / "a.jsonl", rows), *options
    )


def results_of(finished):
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)["results"]


def values(part):
    return {name: item["value"] if isinstance(item, dict) else item for name, item in part.items()}


def test_verdicts_give_the_figures_worked_out_on_paper(evaluate):
    [result] = results_of(evaluate(HUMAN + MACHINE, "--json"))

    assert values(result["overall"]) == pytest.approx(
        {
            "texts": 8,
            "human": 4,
            "machine": 4,
            "auroc": (4 + 3 + 1 + 0) / 16,
            "macro_f1": (4 / 7 + 6 / 9) / 2,
            "fpr": 1 / 4,
            "recall": 2 / 4,
            "recall_at_1pct_fpr": 1 / 4,
            "recall_at_5pct_fpr": 1 / 4,
            "undecided": 1 / 8,
            "precision_at_1pct_generated": 0.005 / (0.005 + 0.2475),
        },
        abs=1e-6,
    )
    assert values(result["by"]["generator"]["a"])["auroc"] == 7 / 8
    assert result["worst_false_positives"] == ["h0"]


def test_human_texts_alone_give_their_false_positive_rate(evaluate, tmp_path):
    unlabelled = [row | {"fields": {}} for row in HUMAN]

    assert "TELESCOPE_KEEP_FIELDS=label" in evaluate(unlabelled).stderr
    finished = evaluate(unlabelled, "--all-human", "--json", "--report", tmp_path / "r.html")

    overall = values(results_of(finished)[0]["overall"])
    assert (overall["fpr"], overall["auroc"], overall["recall"]) == (0.25, None, None)
    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert "p@1 flags 25.0% of the human texts. " in " ".join(page.text.split())


def test_a_verdict_delivered_twice_counts_once(evaluate):
    rows = [
        row | {"source": {"topic": "t", "partition": 0, "offset": offset}}
        for offset, row in enumerate(HUMAN)
    ]

    [result] = results_of(evaluate(rows + rows[:1], "--json"))

    assert result["overall"]["texts"] == 4


def test_an_edited_post_counts_once_by_its_flagged_version(evaluate):
    edits = [verdict_row("h0", 0.9, "human"), verdict_row("h1", 0.8, "human")]

    [result] = results_of(evaluate(HUMAN + edits, "--json"))

    assert (result["overall"]["texts"], result["overall"]["fpr"]["value"]) == (4, 0.25)


def test_a_file_of_flags_alone_gives_precision_and_no_rate(evaluate):
    quoted = verdict_row("q", None, "human", reason="quoted_only")

    [result] = results_of(evaluate([HUMAN[0], *MACHINE[:2], quoted], "--json"))

    overall = values(result["overall"])
    assert overall["precision"] == pytest.approx(2 / 3, abs=1e-5)
    assert [overall[name] for name in ("fpr", "recall", "auroc", "macro_f1")] == [None] * 4
    assert result["workload"]["rows"][0]["reviews"] is None
    assert "only flagged posts" in result["caveats"][0]["reason"]


def test_each_source_is_ranked_in_its_language_and_weighs_the_same(evaluate):
    def source(name, truth, language, scores):
        others = {"language": language, "fields": {"source": name}}
        return [verdict_row(f"{name}{n}", s, truth, **others) for n, s in enumerate(scores)]

    rows = source("a", "human", "es", [0.6] * 8) + source("b", "human", "pt", [0.1, 0.9])
    rows += source("c", "machine", "es", [0.3] * 6) + source("d", "machine", "pt", [0.7])

    [result] = results_of(evaluate(rows, "--json", "--no-schemes"))

    assert [result["by"]["source"][name]["auroc"]["value"] for name in "cd"] == [1, 0.5]
    mean = values(result["mean_of_sources"])
    assert (mean["auroc"], mean["fpr"], mean["recall"]) == (0.75, 0.25, 0.5)
    assert "mean of sources" in evaluate(rows, "--no-schemes").stdout


def test_verdicts_on_texts_that_their_profile_has_seen_are_left_out(
    evaluate, invoke, tiny_profile, tmp_path
):
    rows, mine = text_rows(12), tmp_path / "mine"
    digests = [text_digest(row["text"]) for row in rows]
    tiny = Profile.load(tiny_profile)
    seen = {"training_digests": {*digests[:2]}, "calibration_digests": {"en": {*digests[2:5]}}}
    replace(tiny, **seen).save(mine, tiny.thresholds)
    data = write_rows(tmp_path / "texts.jsonl", rows)
    scored = invoke("score", data, "--profile", mine, "--max-fpr", 0.2, "--keep", "label").stdout

    verdicts = map(json.loads, scored.splitlines())
    [result] = results_of(evaluate(verdicts, "--profile", mine, "--json", "--no-schemes"))

    assert (result["left_out"], result["overall"]["texts"]) == (
        {"training": 2, "calibration": 3},
        7,
    )


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_write_leaves_the_earlier_report(evaluate, tmp_path, monkeypatch, fault):
    monkeypatch.setattr("calibrate.reports.report.charts_of", lambda *_: [])  # the slow part
    report = tmp_path / "out" / "r.html"
    evaluate(HUMAN[1:], "--report", report)

    results = fail_each_write(report.parent, lambda: evaluate(HUMAN, "--report", report), fault)

    assert_one_plain_line(results)


def test_a_deleted_post_does_not_count(evaluate):
    deletion = {"schema": 1, "id": "h0", "deleted": True}

    [result] = results_of(evaluate([deletion] * 30 + HUMAN + MACHINE + [deletion], "--json"))

    assert (result["overall"]["texts"], result["overall"]["fpr"]["value"]) == (7, 0)


@pytest.mark.slow
def test_scores_of_the_cascade_are_not_ranked_among_the_others(evaluate, tmp_path):
    cleared = verdict_row("c", 0.9, "human", tokens=200, cleared_by_cascade=True, binoculars=None)
    rows = [row | {"binoculars": row["score"] and 1 - row["score"]} for row in HUMAN + MACHINE]

    [result] = results_of(evaluate([*rows, cleared], "--json", "--report", tmp_path / "r.html"))

    overall = values(result["overall"])
    assert (overall["fpr"], overall["undecided"]) == pytest.approx((1 / 5, 1 / 9), abs=1e-6)
    assert overall["auroc"] is overall["recall_at_1pct_fpr"] is None
    assert result["by"]["length"]["32-63"]["auroc"]["value"] == 0.5
    ratio = values(result["part_auroc"]["binoculars"])
    assert ratio == {"all": None, "32-63": 4 / 16, "128-255": None}
    assert (result["schemes"], len(result["workload"]["rows"])) == ({}, 1)
    page = Page((tmp_path / "r.html").read_text("utf-8")).text
    assert "The cascade cleared 1 posts" in page
    assert "ROC curves" not in page


def test_a_null_ratio_is_not_ranked_as_the_most_human(evaluate):
    [result] = results_of(evaluate([r | {"binoculars": None} for r in HUMAN] + MACHINE, "--json"))

    assert result["part_auroc"]["binoculars"]["all"] is None
    assert result["overall"]["auroc"]["value"] == 0.5
    assert "4 scored posts have no `binoculars`" in result["caveats"][0]["reason"]


@pytest.mark.slow
def test_a_report_replaces_an_earlier_report_and_nothing_else_unless_told(evaluate, tmp_path):
    report = tmp_path / "r.html"
    report.write_text("<title>Telescope notes</title>")

    refused = evaluate(HUMAN, "--report", report)

    assert (refused.returncode, refused.stdout) == (2, "")
    assert "notes" in report.read_text()
    assert evaluate(HUMAN, "--report", report, "--overwrite").returncode == 0
    assert evaluate(MACHINE, "--report", report).returncode == 0
    assert "is a folder" in evaluate(HUMAN, "--report", tmp_path, "--overwrite").stderr


def test_a_log_line_above_the_verdicts_is_named_and_costs_none(invoke, tmp_path):
    file = write_rows(tmp_path / "verdicts.out", HUMAN + MACHINE)
    file.write_text("Reading 8 records.\n" + file.read_text())

    finished = invoke("evaluate", file, "--json")

    assert results_of(finished)[0]["overall"]["texts"] == 8
    assert "row 1 (line 1) was left out" in finished.stderr


def test_spellings_of_one_value_are_one_group(evaluate):
    domains = ["Opinión", "Opinión", "OPINIÓN", "opinio\u0301n "]
    rows = [verdict_row(n, 0.9, "human", fields={"domain": name}) for n, name in enumerate(domains)]

    [result] = results_of(evaluate(rows, "--json"))

    assert {name: part["texts"] for name, part in result["by"]["domain"].items()} == {"Opinión": 4}


def test_a_long_tail_of_rare_values_shares_one_row(evaluate):
    domains = [f"common {n}" for n in range(12)] * 10 + [f"rare {n}" for n in range(7)]
    rows = [verdict_row(n, 0.9, "human", fields={"domain": name}) for n, name in enumerate(domains)]

    by_domain = results_of(evaluate(rows, "--json"))[0]["by"]["domain"]

    assert (len(by_domain), by_domain["(others)"]["texts"]) == (13, 7)


@pytest.mark.slow
def test_piped_verdicts_are_evaluated_without_torch(tmp_path):
    program = (
        "import atexit, sys; from telescope.cli.app import main;"
        " atexit.register(lambda: print('torch' in sys.modules)); main()"
    )

    finished = subprocess.run(
        [sys.executable, "-c", program, "evaluate", "-"],
        input=write_rows(tmp_path / "a.jsonl", HUMAN + MACHINE).read_text(),
        capture_output=True,
        encoding="utf-8",
    )

    assert finished.returncode == 0, finished.stderr
    assert "By generator" in finished.stdout
    assert finished.stdout.endswith("False\n")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--profile", "default"], "holds verdicts"),
        (["--max-fpr", "0.1"], "holds verdicts"),
        (["--markup", "html"], "holds verdicts"),
        (["--filter", "id"], "not among verdicts"),
        (["--by", "colour"], "no column 'colour'"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(evaluate, options, cause):
    finished = evaluate(HUMAN + MACHINE, *options)

    assert finished.returncode == 2
    assert cause in finished.stderr


def test_profiles_stand_side_by_side_and_agree_with_score(evaluate, invoke, tiny_profile, tmp_path):
    rows = [*text_rows(30), {"text": "Too short.", "label": "machine", "language": "en"}]
    bare = write_spec(tmp_path / "bare", [(tiny_profile / "observer", tiny_profile / "performer")])

    served, uncalibrated = results_of(
        evaluate(rows, "--profile", tiny_profile, "--profile", bare, "--json")
    )

    options = "--profile", tiny_profile, "--keep", "label", "--language-column", "language"
    scored = invoke("score", tmp_path / "a.jsonl", *options).stdout.splitlines()
    [from_verdicts] = results_of(evaluate(map(json.loads, scored), "--json"))
    assert values(served["overall"]) == values(from_verdicts["overall"])
    assert uncalibrated["overall"]["undecided"]["value"] == 1
    assert uncalibrated["part_auroc"]["uncalibrated score"]["all"] == served["overall"]["auroc"]


def test_posts_in_markup_give_the_figures_of_their_own_words(evaluate, tiny_profile):
    rows, options = text_rows(12), ("--profile", tiny_profile, "--json", "--no-schemes")
    quoting = f"<blockquote>{rows[0]['text']}</blockquote><p>{{}}</p>"
    marked_up = [row | {"text": quoting.format(row["text"])} for row in rows]

    def figures(*arguments):
        [result] = results_of(evaluate(*arguments, *options))
        return values(result["overall"]), result["worst_false_positives"]

    assert figures(marked_up) == figures(rows) != figures(marked_up, "--markup", "plain")


def test_max_fpr_moves_the_thresholds_as_it_does_in_score(evaluate, invoke, tiny_profile, tmp_path):
    rows = [{"text": text, "label": "human"} for text in sample_texts()]
    profile, strict = ("--profile", tiny_profile), ("--max-fpr", 0.2)

    usual, moved = (
        results_of(evaluate(rows, *profile, *options, "--json"))[0]["overall"]["fpr"]["value"]
        for options in ((), strict)
    )

    scored = invoke("score", tmp_path / "a.jsonl", *profile, *strict).stdout
    assert 0 < moved < usual
    assert moved == pytest.approx(scored.count('"machine"') / len(rows), abs=1e-6)


def test_thresholds_of_other_models_are_refused(evaluate, tiny_profile, tmp_path):
    stale = write_spec(tmp_path / "p", [(tiny_profile / "performer", tiny_profile / "observer")])
    shutil.copy(tiny_profile / "thresholds.json", stale)

    finished = evaluate(text_rows(4), "--profile", stale)

    assert finished.returncode == 2
    assert "calibrated for other models" in finished.stderr


def test_each_part_of_a_head_is_ranked_alone_in_each_band(evaluate, tiny_profile, monkeypatch):
    generator = np.random.default_rng(0)
    is_machine = np.arange(80) % 2 == 1

    def measure(_, posts):
        for post in posts:
            number = int(post.id.removeprefix("en"))
            tokens = 20 if number < 40 else 300
            parts = {"encoder": encoder[number], "statistics": 0.0}
            yield Measurement("en", tokens, binoculars=number % 2, score=1.0, parts=parts)

    encoder = generator.random(80) - is_machine * (np.arange(80) >= 40)
    monkeypatch.setattr(
        "calibrate.data.scoring.CachedScoring.measure", lambda *a: list(measure(*a))
    )

    [result] = results_of(
        evaluate(text_rows(80), "--profile", tiny_profile, "--json", "--no-schemes")
    )

    aurocs = {name: values(part) for name, part in result["part_auroc"].items()}
    short = roc_auc_score(is_machine[:40], -encoder[:40])
    assert (aurocs["encoder"]["0-31"], aurocs["encoder"]["256+"]) == pytest.approx((short, 1))
    assert (aurocs["statistics"]["all"], aurocs["binoculars"]["all"]) == (0.5, 0)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_its_texts_stay_text():
    markup = '<script>alert(1)</script>"><a href="x">$\\bad{$'
    scores = scores_of(np.arange(20) / 20, np.arange(20) % 2, language=markup)
    many = [markup] * 20
    run = Run(markup, scores, scores.score < 0.5, np.full(20, 0.5), many, many, {}, {markup: many})

    page = Page(report_html([evaluate_run(run, 0, schemes=True)], [markup], None, 0))

    assert not page.tags & {"script", "a"}
    assert len(page.addresses) == 3
    assert all(address.startswith("data:image/png") for address in page.addresses)
    assert page.text.count(markup) > 10
    assert "by language and length" in page.text


def test_the_report_claims_no_certainty_from_a_few_texts_without_a_false_flag():
    scores = scores_of(np.arange(20) / 20, np.arange(20) < 10)
    names = ["text"] * 20
    run = Run("mine", scores, scores.score < 0.5, np.full(20, 0.5), names, names, {}, {})
    page = Page(report_html([evaluate_run(run, 0, schemes=False)], ["data"], None, 0))
    assert "between 2.2% and 100.0%" in page.text


@pytest.mark.slow
def test_clusters_follow_the_topics(evaluate, tiny_profile, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # for 60 points, compiling is the slow part
    pytest.importorskip("umap", reason="needs the clusters extra")
    topics = ["hotel breakfast", "football keeper", "library reading"]
    rows = [
        row | {"text": f"{topics[number % 3]} " * 10 + row["text"][:15]}
        for number, row in enumerate(text_rows(60))
    ]
    model, report = tiny_profile / "observer", tmp_path / "r.html"
    options = "--clusters", "--embedding-model", model, "--json", "--report", report

    [result] = results_of(evaluate(rows, "--profile", tiny_profile, *options))

    clusters = result["by"]["cluster"]
    assert [part["texts"] for part in clusters.values()] == [20, 20, 20]
    assert all(any(topic.split()[0] in name for name in clusters) for topic in topics)
    assert "Topic map" in report.read_text("utf-8")
