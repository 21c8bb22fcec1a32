"""What is asked of a hub, and what is kept from it. Every test starts with an empty cache."""

import json
import shlex
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file

from calibrate.data.cache import DiskResults
from telescope import Detector, Post, UserError
from telescope.profiles.profile import Profile
from telescope.scoring.pipeline import Pipeline
from telescope.settings import Settings
from tests.support.local_hub import local_hub
from tests.support.tiny_models import sample_texts, write_model, write_spec

pytestmark = pytest.mark.slow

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


def with_config(folder, settings):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))
    return folder


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("pytorch_model.bin", {}),
        ("adapter_model.bin", {"transformers_weights": "adapter_model.bin"}),
    ],
)
def test_a_pickle_is_neither_fetched_nor_sent_to_be_converted(
    hub, tmp_path, monkeypatch, file, settings
):
    conversions = []  # the converter is not on the hub's address, so it must never really be called
    monkeypatch.setattr(
        "transformers.modeling_utils.auto_conversion", lambda name, **_: conversions.append(name)
    )
    folder = with_config(write_model(tmp_path / "model"), settings)
    torch.save(load_file(folder / "model.safetensors"), folder / file)
    (folder / "model.safetensors").unlink()
    hub.publish("tests/pickled", folder)
    with pytest.raises(UserError, match="safetensors"):
        Detector.load(write_spec(tmp_path / "profile", [("tests/pickled", "tests/pickled")]))
    assert conversions == [path for path in hub.requests if path.endswith(file)] == []


def test_the_command_in_the_refusal_converts_a_pickled_model(tmp_path):
    folder = write_model(tmp_path / "model")
    before = Detector.load(write_spec(tmp_path / "first", [(folder, folder)])).detect([TEXT])
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(UserError) as refusal:
        Detector.load(tmp_path / "first")
    _, _, program, model, _ = shlex.split(str(refusal.value).partition("profile.toml: ")[2])
    with patch("sys.argv", ["-c", model, str(converted := tmp_path / "converted")]):
        exec(program, {})
    after = Detector.load(write_spec(tmp_path / "second", [(converted, converted)])).detect([TEXT])
    assert after[0].binoculars == before[0].binoculars


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("mamba", {}),
        ("gemma2", {"attn_implementation": "flash_attention_2"}),
        ("gemma2", {"attn_implementation": "kernels-community/flash-attn2"}),
        ("gemma2", {"_attn_implementation": "kernels-community/flash-attn2"}),
        ("gemma2", {"_attn_implementation_internal": "kernels-community/flash-attn2"}),
    ],
)
def test_no_kernel_is_fetched_whatever_a_model_asks_for(hub, tmp_path, kind, settings):
    folder = with_config(write_model(tmp_path / "model", kind), settings)
    hub.requests.clear()
    detector = Detector.load(write_spec(tmp_path / "profile", [(folder, folder)]))
    assert detector.detect([TEXT[:200]])[0].binoculars > 0
    assert hub.requests == []
