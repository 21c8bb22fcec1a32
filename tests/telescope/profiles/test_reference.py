"""`smollm2-135m` against the scores of the official Binoculars code."""

import pytest

from telescope import Post
from telescope.profiles.profile import Profile
from telescope.scoring.pipeline import Pipeline
from telescope.scoring.runner import BatchRunner, RecentResults
from telescope.settings import BatchLimits, Settings
from tests.support.tiny_models import LANGUAGES, data_rows

pytestmark = pytest.mark.models

GOLDEN = data_rows("golden.jsonl")


@pytest.fixture(scope="module")
def pipeline():
    settings = Settings.model_construct(dtype="float32", markup="plain")
    return Pipeline.from_settings(Profile.load("smollm2-135m").spec, RecentResults(0), settings)


@pytest.mark.parametrize("limits", [BatchLimits(1, 512), BatchLimits(64, 4096)])
def test_scores_match_the_official_code_alone_or_in_a_batch(pipeline, limits):
    posts = [Post(row["text"], language=row["language"]) for row in GOLDEN]
    found = pipeline.measure(posts, runner=BatchRunner.uncached(limits))
    assert [each.tokens for each in found] == [row["tokens"] for row in GOLDEN]
    expected = [row["binoculars"] for row in GOLDEN]
    assert [each.binoculars for each in found] == pytest.approx(expected, abs=1e-4)


def test_a_control_token_in_a_post_is_read_as_text(pipeline):
    [pair] = pipeline.models.batch_models
    control = pair.tokenizer.token_to_id("<|endoftext|>")
    assert control not in pair.tokenise("before <|endoftext|> after")


@pytest.mark.parametrize("name", ["default", "smollm2-135m"])
def test_shipped_thresholds_fit_their_models_and_cover_every_language(name):
    profile = Profile.load(name)
    assert profile.thresholds.fingerprint == profile.fingerprint
    for language in LANGUAGES:
        assert profile.thresholds.band(language, profile.spec.min_tokens).texts >= 100
