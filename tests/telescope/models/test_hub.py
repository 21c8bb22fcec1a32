"""What is asked of a hub, and what is kept from it. Every test starts with an empty cache."""

import json
from pathlib import Path

import pytest
from huggingface_hub import constants

from calibrate.data.cache import DiskResults
from telescope import Post
from telescope.profiles.profile import Profile
from telescope.scoring.pipeline import Pipeline
from telescope.settings import Settings
from tests.support.local_hub import local_hub
from tests.support.tiny_models import sample_texts, write_model, write_spec

TEXT = sample_texts()[0]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with local_hub() as hub:
        environment = hub.environment(tmp_path / "home")
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        # The library has already read its environment.
        address = environment["HF_ENDPOINT"]
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", environment["HF_HUB_CACHE"])
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield hub


@pytest.mark.parametrize("kind", ["llama", "bloom"])
def test_what_fetch_downloads_is_enough_to_score_offline(hub, tmp_path, invoke, run_cli, kind):
    commit = hub.publish("tests/observer", write_model(tmp_path / "observer", kind, 1))
    hub.publish("tests/performer", write_model(tmp_path / "performer", kind, 2))
    pair = {"model": "tests/observer", "revision": commit}, "tests/performer"
    profile = write_spec(tmp_path / "profile", [pair])

    folders = invoke("fetch", "--profile", profile).stdout.splitlines()
    assert [Path(folder).is_relative_to(tmp_path / "home") for folder in folders] == [True, True]
    hub.requests.clear()
    line = json.dumps({"text": TEXT}) + "\n"
    finished = run_cli("score", "-", "--profile", profile, stdin=line, env={"HF_HUB_OFFLINE": "1"})
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout)["binoculars"] > 0
    assert hub.requests == []


@pytest.mark.slow
def test_the_score_cache_does_not_outlive_a_change_to_an_unpinned_model(hub, tmp_path):
    spec = Profile.load(write_spec(tmp_path / "profile", [("tests/base", "tests/tuned")])).spec
    hub.publish("tests/base", write_model(tmp_path / "base", seed=1))

    def score(seed, cache):
        hub.publish("tests/tuned", write_model(tmp_path / "tuned", seed=seed))
        pipeline = Pipeline.from_settings(spec, DiskResults(tmp_path / cache), Settings.load())
        return pipeline.measure([Post(TEXT, language="es")])[0].score

    before, after = score(2, "cache"), score(3, "cache")
    assert after == score(3, "empty cache") != before
