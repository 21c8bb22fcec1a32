import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from calibrate.evaluation.schemes import held_out_flags
from calibrate.fitting import band_search
from calibrate.fitting.band_search import search_starts
from calibrate.fitting.bands import band_of, joined
from calibrate.fitting.conformal import conformal_bands, texts_needed
from calibrate.fitting.roc import best_threshold, roc_bands
from tests.support.synthetic import scores_of


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(band_search, "TRIALS", 25)


@pytest.mark.parametrize("fpr", [0.001, 0.01, 0.03, 0.05, 0.3])
def test_the_number_of_texts_needed_is_exact(fpr):
    needed = texts_needed(fpr)

    assert conformal_bands(scores_of(range(needed), False), fpr)
    assert not conformal_bands(scores_of(range(needed - 1), False), fpr)


def test_new_human_texts_are_flagged_at_the_rate_asked_at_every_length():
    generator, rates = np.random.default_rng(0), []
    for _ in range(200):
        tokens = generator.choice([20, 300], 800)
        scores = scores_of(generator.random(800) + (tokens > 20), False, tokens)
        short, long = conformal_bands(scores, 0.02)
        rates.append((short.threshold, long.threshold - 1))  # the share of a uniform below it

    assert all(0.017 < rate < 0.021 for rate in np.mean(rates, axis=0))


def test_thousands_of_texts_make_a_few_large_bands():
    tokens = np.repeat([10, 24, 32, 48, 64, 96, 128], 400)

    bands = conformal_bands(scores_of(np.arange(2800), False, tokens), 0.01)

    assert [band.texts for band in bands] == [800, 800, 1200]


def test_long_texts_get_a_band_of_their_own():
    tokens = [20] * 300 + [100] * 150 + [300] * 100

    bands = conformal_bands(scores_of(np.arange(550), False, tokens), 0.01)

    assert [(band.min_tokens, band.texts) for band in bands] == [(0, 450), (192, 100)]


@given(st.lists(st.integers(0, 120), min_size=1), st.integers(1, 8))
def test_joined_bands_cover_every_length_and_are_full(tokens, fewest):
    starts = joined([0, 10, 20, 50, 100], [np.array(tokens)], fewest)

    sizes = np.bincount(band_of(np.array(tokens), starts), minlength=len(starts))
    assert starts[0] == 0
    assert sizes.min() >= min(fewest, len(tokens))


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=2))
def test_no_cut_has_a_better_macro_f1(rows):
    score, is_machine = map(np.array, zip(*sorted(rows), strict=True))
    assume(len(set(is_machine)) == 2 and len(set(score)) > 1)

    def f1(threshold):
        return f1_score(is_machine, score < threshold, average="macro")

    best = max(map(f1, np.unique(score)[1:]))
    assert f1(best_threshold(score.astype(float), is_machine)) == pytest.approx(best)


def shifted(count=1200):
    """Easy to tell apart, but only by one who knows the language and whether tokens reach 100."""
    generator = np.random.default_rng(0)
    tokens, language = generator.integers(16, 200, count), generator.choice(["es", "eu"], count)
    is_machine = generator.random(count) < 0.5
    score = generator.normal(0, 0.1, count) - is_machine + (tokens >= 100) + 3 * (language == "eu")
    return scores_of(score, is_machine, tokens, language)


def test_the_search_finds_where_scores_shift_and_repeats_itself():
    scores = shifted()

    starts = search_starts(scores, seed=3)

    assert min(abs(start - 100) for start in starts) <= 6
    assert len(starts) <= 10
    assert starts == search_starts(scores, seed=3)
    bands = roc_bands(scores[scores.language == "es"], starts)
    assert [bands[0].threshold, bands[-1].threshold] == pytest.approx([-0.5, 0.5], abs=0.2)


@pytest.mark.slow
def test_each_finer_scheme_gains_where_there_is_something_to_gain():
    scores = shifted()

    one, by_language, by_length = (
        (flagged == scores.is_machine).mean() for flagged in held_out_flags(scores, 0).values()
    )

    assert one + 0.05 < by_language < by_length - 0.1
    assert by_length > 0.95


def test_no_scheme_gains_from_fitting_on_the_rows_it_judges():
    generator = np.random.default_rng(1)
    # Pure noise, each row thrice in its group: a fit that saw any copy would beat chance.
    group = np.repeat(np.arange(600), 3)
    score, is_machine = generator.random(600)[group], (generator.random(600) < 0.5)[group]
    scores = scores_of(score, is_machine, language=(group % 40).astype(str), group=group)

    for flagged in held_out_flags(scores, 0).values():
        assert (flagged == is_machine).mean() < 0.56
