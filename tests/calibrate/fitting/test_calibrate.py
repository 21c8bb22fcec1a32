import json
import re
from dataclasses import replace

import pytest

from calibrate.data.cache import DiskResults
from telescope import Detector, Post
from telescope.profiles.profile import Profile
from telescope.scoring.measurement import Measurement
from telescope.text.sameness import text_digest
from tests.support.release import RELEASE
from tests.support.synthetic import text_rows, write_rows
from tests.support.tiny_models import write_model, write_spec

pytestmark = pytest.mark.slow

ROWS = text_rows(78)
HUMAN = [row for row in ROWS if row["label"] == "human"]
BASQUE = text_rows(40, "eu")[::2]


@pytest.fixture
def calibrate(invoke, tiny_profile, tmp_path):
    def run(rows, *options, profile=tiny_profile, out=tmp_path / "out"):
        data = write_rows(tmp_path / "data.jsonl", rows)
        return invoke("calibrate", data, "--profile", profile, "--out", out, *options)

    return run


def detect(profile, rows):
    return Detector.load(profile).detect([Post(r["text"], language=r["language"]) for r in rows])


def test_the_served_profile_flags_the_rate_asked(calibrate, tmp_path):
    result = calibrate(ROWS, "--fpr", 0.1)

    assert result.returncode == 0, result.stderr
    # Of 39 texts, those below the fourth lowest.
    assert sum(verdict.label == "machine" for verdict in detect(tmp_path / "out", HUMAN)) == 3
    assert Profile.load(tmp_path / "out").thresholds.probes


def test_a_second_table_rescores_nothing_and_is_the_same(calibrate, tmp_path):
    first = calibrate(ROWS, "--objective", "f1")
    table = Profile.load(tmp_path / "out").thresholds
    second = calibrate(ROWS, "--objective", "f1", profile=tmp_path / "out")

    assert ": 0 tokens are not in the cache" not in first.stderr
    assert ": 0 tokens are not in the cache" in second.stderr
    assert table.objective == "f1"
    assert Profile.load(tmp_path / "out").thresholds == table


def new_tokens(result):
    return int(
        re.search(r"([\d,]+) tokens are not in the cache", result.stderr)[1].replace(",", "")
    )


def test_an_interrupted_run_scores_only_what_is_left(calibrate, monkeypatch):
    put, saved = DiskResults.put, []

    def put_and_stop(cache, key, results):
        put(cache, key, results)
        saved.extend(results)
        raise KeyboardInterrupt

    monkeypatch.setenv("TELESCOPE_BATCH_SIZE", "8")
    with monkeypatch.context() as interrupted:
        interrupted.setattr(DiskResults, "put", put_and_stop)
        first = calibrate(HUMAN, "--fpr", 0.1)
    second = calibrate(HUMAN, "--fpr", 0.1)

    assert (first.returncode != 0, second.returncode) == (True, 0)
    assert 0 < new_tokens(second) == new_tokens(first) - sum(map(len, saved))


def test_a_text_counts_once_whatever_its_tag(calibrate, tiny_profile, tmp_path):
    mistagged = [row | {"language": "gl"} for row in HUMAN]
    Profile.load(tiny_profile).save(new := tmp_path / "uncalibrated")

    result = calibrate(HUMAN + HUMAN + mistagged + text_rows(6, "eu"), "--fpr", 0.1, profile=new)

    languages = Profile.load(tmp_path / "out").thresholds.languages
    assert {name: band.texts for name, [band] in languages.items()} == {"en": 39}
    assert "eu stays uncalibrated: a false positive rate of 0.1 needs 9" in result.stderr


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (ROWS, [], "needs 99 human texts a language, and there are 39"),
        (HUMAN, ["--objective", "f1"], "there are 39 and 0"),
        ([{"text": f"short {n}"} for n in range(20)], ["--fpr", 0.1], "no text has a score"),
        (ROWS, ["--fpr", 5], "1% is 0.01"),
    ],
)
def test_what_cannot_be_calibrated_is_said_plainly(calibrate, tmp_path, rows, options, cause):
    result = calibrate(rows, *options)

    assert result.returncode == 2
    assert cause in result.stderr
    assert not (tmp_path / "out").exists()


def test_unlabelled_texts_are_exact_with_all_human_and_else_offered_to_decide(calibrate, tmp_path):
    def table(rows, *options):
        result = calibrate(rows, "--fpr", 0.1, "--overwrite", *options)
        return result.stdout, Profile.load(tmp_path / "out").thresholds

    unlabelled = [{name: row[name] for name in ("id", "text", "language")} for row in HUMAN]
    exact, (offered, _) = table(HUMAN), table(unlabelled)
    lowest = re.search(r"Text\s+─+\s+(en\d+)", offered)[1]
    (tmp_path / "d.csv").write_text(f"post_id,decision,kind,chance\n{lowest},machine,post,\n")

    assert table(unlabelled, "--all-human") == exact
    assert "looks generated" in offered
    assert "looks generated" not in exact[0]
    _, decided = table(unlabelled, "--all-human", "--decisions", tmp_path / "d.csv")
    assert decided.languages["en"][0].human_scores == exact[1].languages["en"][0].human_scores[1:]


def test_with_the_cascade_on_cleared_posts_count_and_the_margin_stays(
    invoke, tmp_path, monkeypatch
):
    def calibrated(profile, out):
        data = write_rows(tmp_path / "data.jsonl", HUMAN)
        invoke("calibrate", data, "--profile", profile, "--fpr", 0.1, "--out", out)
        return Profile.load(out).thresholds

    whole = calibrated(RELEASE / "fused", tmp_path / "whole")
    monkeypatch.setenv("TELESCOPE_CASCADE", "true")
    quick = calibrated(tmp_path / "whole", tmp_path / "quick")

    assert quick.cascade_margins == whole.cascade_margins
    [band], [whole_band] = quick.languages["en"], whole.languages["en"]
    assert band.texts == whole_band.texts
    assert band.human_scores != whole_band.human_scores


def test_a_low_rate_raises_the_limit_by_itself(calibrate, monkeypatch, tmp_path):
    def measure(_, posts):
        return [Measurement("en", 40, score=float(n)) for n, _ in enumerate(posts)]

    monkeypatch.setattr("calibrate.data.scoring.CachedScoring.measure", measure)
    rows = [{"text": f"Post {n}", "label": "human", "language": "en"} for n in range(1500)]

    assert calibrate(rows, "--fpr", 0.001).returncode == 0
    assert Profile.load(tmp_path / "out").thresholds.languages["en"][0].texts == 1500


def test_training_texts_are_left_out_and_counted(calibrate, tiny_profile, tmp_path):
    digests = frozenset(text_digest(row["text"]) for row in HUMAN[:7])
    replace(Profile.load(tiny_profile), training_digests=digests).save(tmp_path / "trained")

    result = calibrate(HUMAN, "--fpr", 0.1, "--crop", 1, profile=tmp_path / "trained")

    assert "Left out 7 texts that trained was trained on" in result.stderr
    assert Profile.load(tmp_path / "out").thresholds.languages["en"][0].texts == 32
    marked_up = [row | {"text": f"<p>{row['text']}</p>"} for row in HUMAN]
    again = calibrate(marked_up, "--fpr", 0.1, profile=tmp_path / "out")
    assert "Left out 7 texts" in again.stderr


def test_evaluate_leaves_out_what_any_profile_has_seen(calibrate, invoke, tiny_profile, tmp_path):
    digests = frozenset(text_digest(row["text"]) for row in ROWS[:7])
    replace(Profile.load(tiny_profile), training_digests=digests).save(tmp_path / "trained")
    calibrate(HUMAN[:24], "--fpr", 0.1, profile=tmp_path / "trained")
    rows = [row | {"text": f"<p>{row['text']}</p>"} if n % 3 else row for n, row in enumerate(ROWS)]

    def evaluate(rows):
        profiles = "--profile", tiny_profile, "--profile", tmp_path / "out"
        data = write_rows(tmp_path / "test.jsonl", rows)
        return invoke("evaluate", data, *profiles, "--markup", "html", "--json", "--no-schemes")

    for result in json.loads(evaluate(rows).stdout)["results"]:
        assert result["left_out"] == {"training": 7, "calibration": 20}
        assert result["overall"]["texts"] == 78 - 27
    refused = evaluate(HUMAN[:24])
    assert (refused.returncode, "has seen them all" in refused.stderr) == (2, True)


def test_a_language_keeps_its_calibration_digests_as_long_as_its_thresholds(calibrate, tmp_path):
    out, others = tmp_path / "out", text_rows(40, seed=1)[::2]
    calibrate(HUMAN + BASQUE, "--fpr", 0.1)

    calibrate(others, "--fpr", 0.1, profile=out)

    assert Profile.load(out).calibration_digests == {
        language: {text_digest(row["text"]) for row in rows}
        for language, rows in (("en", others), ("eu", BASQUE))
    }


def test_a_profile_of_other_models_is_replaced_only_when_asked(calibrate, tiny_profile, tmp_path):
    write_spec(tmp_path / "out", [(tiny_profile / "performer", tiny_profile / "observer")])
    before = (tmp_path / "out/profile.toml").read_text()

    assert calibrate(HUMAN, "--fpr", 0.1).returncode == 2
    assert (tmp_path / "out/profile.toml").read_text() == before
    assert calibrate(HUMAN, "--fpr", 0.1, "--overwrite").returncode == 0


def test_other_thresholds_are_replaced_only_when_asked(calibrate, tmp_path):
    def rate():
        return Profile.load(tmp_path / "out").thresholds.fpr

    calibrate(HUMAN, "--fpr", 0.1)

    assert "holds other thresholds" in calibrate(HUMAN, "--fpr", 0.2).stderr
    assert rate() == 0.1
    calibrate(HUMAN, "--fpr", 0.2, "--overwrite")
    assert rate() == 0.2
    calibrate(HUMAN, "--fpr", 0.3, profile=tmp_path / "out")
    assert rate() == 0.3


def test_one_language_is_recalibrated_and_the_others_are_kept(calibrate, tmp_path):
    out = tmp_path / "out"
    calibrate(HUMAN + BASQUE, "--fpr", 0.1)
    before = Profile.load(out).thresholds.languages

    result = calibrate(HUMAN + BASQUE[:2], "--fpr", 0.2, profile=out)

    after = Profile.load(out).thresholds.languages
    assert after["eu"] == before["eu"]
    assert after["en"] != before["en"]
    assert re.search("Changed the thresholds of en. Kept those of .*eu", result.stderr)
    assert re.search(r"en +7.7% \(3 of 39\) +17.9% \(7 of 39\)", result.stdout)


def test_the_filter_leaves_rows_out(calibrate, tmp_path):
    rows = [row | {"kind": "post"} for row in HUMAN] + [{"kind": "like"}] * 99

    assert calibrate(rows, "--fpr", 0.1, "--filter", "kind == 'post'").returncode == 0
    assert Profile.load(tmp_path / "out").thresholds.languages["en"][0].texts == 39
    assert "passes the filter" in calibrate(rows, "--filter", "kind == 'x'", "--overwrite").stderr


def test_thresholds_of_other_models_are_not_kept(calibrate, tmp_path):
    out = tmp_path / "out"
    calibrate(BASQUE, "--fpr", 0.1)
    stale = Profile.load(out)
    stale.save(out, stale.thresholds.model_copy(update={"fingerprint": "other"}))

    calibrate(HUMAN, "--fpr", 0.1, profile=out)

    assert list(Profile.load(out).thresholds.languages) == ["en"]


@pytest.mark.slow
def test_authors_add_account_thresholds_and_leave_the_profiles_id(calibrate, tmp_path):
    out = tmp_path / "out"
    rows = [row | {"label": "human", "by": n // 4} for n, row in enumerate(text_rows(128))]
    rows.append(text_rows(2, seed=1)[1] | {"by": 0})  # so author 0 is not taken for a person
    calibrate(rows, "--fpr", 0.1)
    name = Detector.load(out).name
    assert "accounts" not in json.loads((out / "thresholds.json").read_text())

    calibrate(rows, "--fpr", 0.1, "--author-column", "by", profile=out)

    fitted = Profile.load(out).thresholds.accounts
    assert fitted.authors == 31
    assert fitted.within == pytest.approx(1, abs=0.15)
    assert Detector.load(out).name == name
    few = calibrate(rows[:40], "--fpr", 0.1, "--author-column", "by", profile=out)
    assert "need 30 authors with 3 scored posts each, and there are 10" in few.stderr
    assert Profile.load(out).thresholds.accounts == fitted


def test_an_ensemble_is_calibrated_served_and_evaluated(calibrate, invoke, tiny_profile, tmp_path):
    llamas = tiny_profile / "observer", tiny_profile / "performer"
    blooms = [write_model(tmp_path / f"bloom{seed}", "bloom", seed) for seed in (1, 2)]
    ensemble = write_spec(tmp_path / "ensemble", [llamas, blooms])
    one_pair = calibrate(ROWS, "--objective", "f1")

    result = calibrate(ROWS, "--objective", "f1", profile=ensemble, out=ensemble)

    assert result.returncode == 0, result.stderr
    assert new_tokens(result) == new_tokens(one_pair)  # only the second pair reads
    verdicts = detect(ensemble, ROWS[:1])
    alone = [detect(write_spec(tmp_path / "one", [pair]), ROWS[:1])[0] for pair in (llamas, blooms)]
    assert verdicts[0].score == pytest.approx(sum(v.binoculars for v in alone) / 2, abs=1e-4)
    new = text_rows(78, seed=1)
    data = write_rows(tmp_path / "new.jsonl", new)
    evaluated = invoke("evaluate", data, "--profile", ensemble, "--json", "--no-schemes")
    recall = json.loads(evaluated.stdout)["results"][0]["overall"]["recall"]["value"]
    caught = sum(verdict.label == "machine" for verdict in detect(ensemble, new[1::2]))
    assert recall == pytest.approx(caught / 39, abs=1e-5)
