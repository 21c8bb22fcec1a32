import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import Band, ThresholdTable, conformal_threshold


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
