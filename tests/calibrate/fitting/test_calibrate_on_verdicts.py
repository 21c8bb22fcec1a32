import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import Band, Probe, Tail, ThresholdTable
from telescope.text.sameness import hex_digest, text_digest
from tests.support.failing_writes import FAULTS, assert_one_plain_line, fail_each_write
from tests.support.synthetic import verdict_row, write_rows

NORMAL = norm.ppf(np.arange(1, 1000) / 1000)
BAND = Band(min_tokens=0, threshold=0.5, texts=999, human_scores=(2.8 + NORMAL).tolist())
PEOPLE, GENERATED = 3.3 + NORMAL, np.linspace(-2, -0.5, 20)


@pytest.fixture
def profile(tmp_path):
    """Its models are never loaded."""
    base = Profile.load("smollm2-135m")
    table = ThresholdTable(
        fingerprint=base.fingerprint,
        objective="fpr",
        probes=[Probe(text="A probe.", language="es", score=1)],
        languages={"es": [BAND], "eu": [BAND]},
        tail=Tail.of([[BAND]]),
    )
    base = replace(base, training_digests={text_digest("trained")}, calibration_digests={})
    base.save(tmp_path / "mine", table)
    return Profile.load(tmp_path / "mine")


@pytest.fixture
def rows_of(profile):
    name = profile.id(profile.thresholds, cascade=False)

    def rows(prefix, scores, **others):
        return [
            verdict_row(f"{prefix}{n}", score, profile=name, evidence=BAND.evidence(score))
            | {"text_digest": hex_digest(f"{prefix}{n}")}
            | others
            for n, score in enumerate(scores)
        ]

    return rows


@pytest.fixture
def calibrate(invoke, profile, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "calibrate.data.scoring", None)  # it must score nothing

    def run(rows, *options, out=profile.folder):
        data = write_rows(tmp_path / "day.jsonl", rows)
        return invoke("calibrate", data, "--profile", profile.folder, "--out", out, *options)

    return run


def band_of(profile):
    [band] = Profile.load(profile.folder).thresholds.languages["es"]
    return band


def test_a_day_with_generated_posts_gives_the_threshold_of_its_people(calibrate, rows_of, profile):
    result = calibrate(rows_of("p", PEOPLE) + rows_of("bot", GENERATED))

    assert result.returncode == 0, result.stderr
    assert 0.008 < norm.cdf(band_of(profile).threshold - 3.3) < 0.015
    assert re.search(r"es +1,019 +2\.\d%", result.stdout)
    assert re.findall(r"bot\d+", result.stdout) == [f"bot{n}" for n in range(20)]
    saved = Profile.load(profile.folder)
    assert saved.thresholds.probes == profile.thresholds.probes
    assert saved.thresholds.tail == profile.thresholds.tail
    assert saved.thresholds.languages["eu"] == [BAND]
    assert text_digest("p7") in saved.calibration_digests["es"]


def test_the_same_day_serves_again_with_decisions_on_deleted_posts(
    calibrate, rows_of, profile, tmp_path
):
    day = rows_of("p", PEOPLE) + rows_of("bot", GENERATED)
    calibrate(day, "--all-human")
    assert band_of(profile).threshold < GENERATED[-1]
    lines = [f"bot{n},machine,account," for n in range(20)] + [f"p{n},human,," for n in range(15)]
    (tmp_path / "d.csv").write_text("\n".join(["post_id,decision,kind,chance", *lines]))
    day += [{"schema": 1, "id": f"bot{n}", "deleted": True} for n in range(20)]

    result = calibrate(day, "--decisions", tmp_path / "d.csv")

    assert result.returncode == 0, result.stderr
    assert band_of(profile).threshold == pytest.approx(PEOPLE[9], abs=0.05)
    assert "bot" not in result.stdout


def test_only_distinct_new_scored_posts_of_the_profile_count(calibrate, rows_of, profile):
    rows = rows_of("p", PEOPLE) + rows_of("p", [3.0] * 5)  # edits
    rows += rows_of("copy", [3.0] * 5, text_digest=hex_digest("p500"))
    rows += rows_of("old", [3.0], text_digest=hex_digest("trained"))
    rows += rows_of("other", [3.0] * 5, profile="other@1", evidence=9)
    rows += rows_of("moved", [3.0] * 3, profile="mine@at-another-rate")
    rows += [rows[0] | {"id": "short", "label": "undecided", "score": None, "evidence": None}]

    result = calibrate(rows, "--all-human")

    assert band_of(profile).texts == 999 + 3
    for left_out in ("5 other verdicts", "5 repeats", "1 texts", "'other@1'", "1 verdicts that"):
        assert left_out in result.stderr


def test_accounts_are_fitted_on_the_authors_who_look_like_people(
    calibrate, rows_of, profile, monkeypatch
):
    monkeypatch.setattr("calibrate.fitting.accounts._SIMULATED_PEOPLE", 200)
    rows = [row | {"author": f"u{n % 111}"} for n, row in enumerate(rows_of("p", PEOPLE))]
    rows += rows_of("bot", GENERATED, author="bot")

    result = calibrate(rows, "--author-column", "author")

    assert "Left out 1 authors" in result.stderr
    assert Profile.load(profile.folder).thresholds.accounts.authors == 111


@pytest.mark.parametrize(
    ("scores", "others", "options", "cause"),
    [
        (GENERATED, {}, [], "are all flags"),
        (PEOPLE, {"profile": "mine@0", "evidence": 9}, [], "--profile"),
        (PEOPLE[500:550], {}, [], "needs 99 human texts"),
        (PEOPLE, {}, ["--crop", 0.5], "holds verdicts"),
        (PEOPLE, {}, ["--objective", "f1"], "Too little data"),
    ],
)
def test_verdicts_that_cannot_serve_are_refused(
    calibrate, rows_of, profile, scores, others, options, cause
):
    result = calibrate(rows_of("p", scores, **others), *options)

    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert band_of(profile) == BAND


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("in_place", [True, False])
def test_a_failed_write_leaves_the_old_profile_or_the_new(
    calibrate, rows_of, profile, tmp_path, fault, in_place
):
    watched = profile.folder if in_place else tmp_path / "profiles"
    watched.mkdir(exist_ok=True)
    out, rows = watched if in_place else watched / "new", rows_of("p", PEOPLE[::9])

    results = fail_each_write(watched, lambda: calibrate(rows, "--all-human", out=out), fault)

    assert_one_plain_line(results)
