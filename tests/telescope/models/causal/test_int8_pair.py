from dataclasses import replace

import numpy as np
import pytest

from telescope import Detector, UserError
from telescope.models.loaded import LoadedModels
from telescope.profiles.profile import Profile
from telescope.scoring.binoculars import TokenStatistics, binoculars
from tests.support.tiny_models import sample_texts, write_model, write_spec


def with_pair_only(profile, products):
    scorer = profile.spec.scorers[0]
    parts = [scorer.parts[0].model_copy(update={"products": products})]
    scorers = [scorer.model_copy(update={"parts": parts})]
    return Profile(profile.name, profile.spec.model_copy(update={"scorers": scorers}))


def pair_of(profile):
    return LoadedModels(profile.spec, "cpu", "float32").pair(profile.spec.scorers[0].pairs[0])


@pytest.mark.models
def test_the_real_pair_stays_close_to_floats_from_the_first_token_and_in_any_batch():
    rounded, exact = (pair_of(with_pair_only(Profile.load("default"), p)) for p in ("int8", None))
    assert rounded.key != exact.key
    batch = [rounded.tokenise(text)[:40] for text in sample_texts()[:6]]
    found, expected = rounded.run(batch), replace(exact, opening=rounded.opening).run(batch)
    for ids, ours, theirs in zip(batch, found, expected, strict=True):
        assert ours.shape == (5, len(ids))
        assert np.abs(ours - theirs)[:, 0].max() < 1
        ratios = [binoculars(TokenStatistics(*rows)) for rows in (ours, theirs)]
        assert 0 < abs(ratios[0] - ratios[1]) < 0.06
        np.testing.assert_allclose(rounded.run([ids])[0][:, :-1], ours[:, :-1], atol=1e-3)


@pytest.mark.slow
def test_a_stored_profile_keeps_its_products_and_reads_its_longest_text(tmp_path):
    model = write_model(tmp_path / "model")
    plain = Profile.load(write_spec(tmp_path / "plain", [(model, model)], max_tokens=20))
    with_pair_only(plain, "int8").save(tmp_path / "int8")
    assert Profile.load(tmp_path / "int8").fingerprint != plain.fingerprint
    verdicts = [
        Detector.load(tmp_path / name).detect(sample_texts()[:1])[0] for name in ("plain", "int8")
    ]
    assert [each.tokens for each in verdicts] == [20, 20]
    assert verdicts[0].binoculars != verdicts[1].binoculars


@pytest.mark.slow
def test_a_model_that_is_no_llama_is_refused(tmp_path):
    model = write_model(tmp_path / "model", "bloom")
    plain = Profile.load(write_spec(tmp_path / "plain", [(model, model)]))
    with pytest.raises(UserError, match="cannot run in int8"):
        pair_of(with_pair_only(plain, "int8"))
