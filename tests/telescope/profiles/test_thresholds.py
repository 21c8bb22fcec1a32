from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.detector import usable_thresholds
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import Band, Tail, ThresholdTable, conformal_threshold


@given(st.lists(st.floats(-9, 9), min_size=2, max_size=60, unique=True), st.floats(0.01, 0.9))
def test_each_text_left_out_in_turn_is_flagged_at_most_at_the_rate(scores, fpr):
    def is_flagged(score):
        threshold = conformal_threshold(sorted(set(scores) - {score}), fpr)
        return threshold is not None and score < threshold

    assert sum(map(is_flagged, scores)) <= fpr * len(scores) + 1e-6


def test_a_band_with_too_few_texts_for_a_rate_joins_its_neighbour():
    bands = [
        Band(min_tokens=start, threshold=0, texts=count, human_scores=list(range(count)))
        for start, count in [(0, 60), (32, 60), (64, 120), (128, 10)]
    ]
    table = ThresholdTable(fingerprint="", objective="f1", languages={"es": bands}).at_fpr(0.01)
    assert [(band.min_tokens, band.texts) for band in table.languages["es"]] == [
        (0, 120),
        (64, 130),
    ]


def table_of(sizes, seed=0, with_tail=True):
    """Each band has a centre and a spread of its own: its number, and 1 more than that."""
    chance = np.random.default_rng(seed)
    languages = {
        language: [
            Band(min_tokens=100 * n, threshold=0, texts=size, human_scores=scores.tolist())
            for n, size in enumerate(own)
            for scores in [chance.normal(n, n + 1, size)]
        ]
        for language, own in sizes.items()
    }
    tail = Tail.of(languages.values()) if with_tail else None
    return ThresholdTable(fingerprint="", objective="fpr", languages=languages, tail=tail)


SIZES = {"es": [1500, 1300, 200], "eu": [300], "gl": [40]}


def test_the_tail_gives_small_bands_a_low_rate_and_keeps_them_apart():
    rates = []
    for seed in range(25):
        languages = table_of(SIZES, seed).at_fpr(0.001).languages
        bands = [*enumerate(languages["es"]), *enumerate(languages["eu"])]
        rates.append([NormalDist(n, n + 1).cdf(band.threshold) for n, band in bands])
        assert languages["gl"] == []

    assert [0.0004 < rate < 0.0013 for rate in np.mean(rates, axis=0)] == [True] * 4


@pytest.mark.parametrize("fpr", [0.0005, 0.001, 0.004, 0.02])
def test_a_score_is_flagged_exactly_where_its_p_value_is_within_the_rate(fpr):
    table = table_of(SIZES).at_fpr(fpr)

    for band in table.languages["es"] + table.languages["eu"]:
        below, above = (table.p_value(band, band.threshold + step) for step in (-1e-9, 1e-9))
        assert below <= fpr < above


def test_p_values_fall_with_the_score_as_far_as_all_the_texts_allow():
    table, old = table_of(SIZES), table_of(SIZES, with_tail=False)
    [band], [small] = table.languages["eu"], table.languages["gl"]

    p_values = [table.p_value(band, score) for score in np.linspace(-9, 9, 500)]

    assert p_values == sorted(p_values)
    assert (p_values[0], p_values[-1]) == (1 / 3301, 1)
    assert (table.p_value(small, -9), old.p_value(band, -9)) == (1 / 41, 1 / 301)


def test_a_table_with_no_tail_gets_one_only_for_a_rate_that_a_language_could_not_have():
    old = table_of({"es": [300, 300], "eu": [500]}, with_tail=False)

    assert (len(old.at_fpr(0.002).languages["es"]), old.at_fpr(0.002).tail) == (1, None)
    assert all(old.at_fpr(0.001).languages.values())
    assert not any(old.at_fpr(0.0001).languages.values())


@pytest.mark.parametrize(("ranks", "evidence"), [([2, 1], [2, 1]), ([1, 2], [1, 2]), ([1], [])])
def test_a_tail_out_of_order_is_refused(ranks, evidence):
    with pytest.raises(ValueError, match="must ascend"):
        Tail(texts=5, ranks=ranks, evidence=evidence)


def test_a_language_with_too_few_texts_does_not_block_a_rate(tiny_profile, caplog):
    profile = Profile.load(tiny_profile)
    table = table_of(SIZES).model_copy(update={"fingerprint": profile.fingerprint})

    moved = usable_thresholds(replace(profile, thresholds=table), 0.001, "calibrate")

    assert [name for name, bands in moved.languages.items() if bands] == ["es", "eu"]
    assert "too few in gl" in caplog.text


@pytest.mark.parametrize(
    ("name", "language", "tokens", "published"),
    [
        ("paper-flor", "gl", 20, 1.14),
        ("paper-flor", "ca", 500, 0.80),
        ("paper-bloom", "eu", 200, 0.5),
    ],
)
def test_the_papers_profiles_hold_its_published_thresholds(name, language, tokens, published):
    profile = Profile.load(name)
    assert profile.thresholds.fingerprint == profile.fingerprint
    assert profile.thresholds.band(language, tokens).threshold == published
