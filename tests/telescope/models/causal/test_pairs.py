"""Every scoring path against plain transformers and peft, on small random models."""

import re
import shutil
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM

from telescope import Detector, Post, UserError
from telescope.models.loaded import LoadedModels, place_models
from telescope.models.tokenizer import load_tokenizer
from telescope.profiles.profile import BUILT_IN, Profile
from telescope.profiles.spec import ModelSpec, PairSpec
from tests.support.baseline import plain_scores
from tests.support.tiny_models import (
    LANGUAGES,
    sample_texts,
    write_model,
    write_spec,
    write_tokenizer,
)

pytestmark = pytest.mark.slow

TEXTS = sample_texts()[:5]


def found_ratios(profile, **options):
    posts = [Post(text, language="es") for text in TEXTS]
    detector = Detector.load(profile, **{"dtype": "float32"} | options)
    return [verdict.binoculars for verdict in detector.detect(posts)]


def expected_ratios(*pair):
    models = [AutoModelForCausalLM.from_pretrained(each["model"], dtype="float32") for each in pair]
    models = [
        PeftModel.from_pretrained(model, each["adapter"]) if "adapter" in each else model
        for model, each in zip(models, pair, strict=True)
    ]
    tokenizer = load_tokenizer(ModelSpec(model=pair[0]["model"]))
    return [plain_scores(*models, [tokenizer.encode(text).ids[:512]])[0] for text in TEXTS]


def model(folder, kind, seed, **settings):
    return {"model": str(write_model(folder / f"{kind}-{seed}", kind, seed, **settings))}


def adapted(base, folder, layers):
    config = LoraConfig(
        r=4, init_lora_weights=False, target_modules=rf".*\.[{layers}]\..*(proj|dense)"
    )
    plain = AutoModelForCausalLM.from_pretrained(base["model"], dtype="float32")
    get_peft_model(plain, config).save_pretrained(folder)
    return base | {"adapter": str(folder)}


@pytest.mark.parametrize("kind", ["llama", "bloom", "gpt2", "gemma2", "gemma3"])
def test_any_causal_pair_scores_as_plain_transformers_does(tmp_path, kind):
    pair = model(tmp_path, kind, 1), model(tmp_path, kind, 2)
    found = found_ratios(write_spec(tmp_path / "profile", [pair]))
    assert found == pytest.approx(expected_ratios(*pair), abs=1e-4)


LONGROPE = {
    "rope_type": "longrope",
    "short_factor": [1.0] * 4,
    "long_factor": [4.0] * 4,
    "factor": 4.0,
}
UNUSUAL_LLAMAS = {
    "in 16 bits, tied": {"dtype": "bfloat16", "tie_word_embeddings": True},
    "in shards": {"dtype": "float16", "shard_size": "100KB", "tie_word_embeddings": True},
    "with wide heads": {"head_dim": 16, "rope_parameters": {"rope_theta": 500.0}},
    "with biases": {"attention_bias": True},
    "scaled": {"rope_parameters": {"rope_type": "linear", "factor": 4.0}},
    "dynamic": {"rope_parameters": {"rope_type": "dynamic", "factor": 4.0}},
}


@pytest.mark.parametrize("settings", UNUSUAL_LLAMAS.values(), ids=UNUSUAL_LLAMAS)
def test_a_llama_scores_as_plain_transformers_does_however_it_is_stored(tmp_path, settings):
    pair = [model(tmp_path, "llama", seed, **deepcopy(settings)) for seed in (1, 2)]
    found = found_ratios(write_spec(tmp_path / "profile", [pair]))
    assert found == pytest.approx(expected_ratios(*pair), abs=1e-4)


def test_under_longrope_a_long_text_does_not_change_a_short_one_in_its_batch(tmp_path):
    tokenizer = load_tokenizer(ModelSpec(model=model(tmp_path, "llama", 0)["model"]))
    lengths = sorted(len(tokenizer.encode(text)) for text in TEXTS)
    rope = LONGROPE | {"original_max_position_embeddings": lengths[2]}
    pair = [model(tmp_path, "llama", seed, rope_parameters=dict(rope)) for seed in (1, 2)]
    found = found_ratios(write_spec(tmp_path / "profile", [pair]), batch_tokens=100_000)
    assert found == pytest.approx(expected_ratios(*pair), abs=1e-4)


def test_a_nested_config_still_limits_the_tokens(tmp_path):
    base = model(tmp_path, "gemma3", 1, max_position_embeddings=64)
    with pytest.raises(UserError, match="reads 64 tokens"):
        Detector.load(write_spec(tmp_path / "profile", [(base, base)]))


@pytest.mark.parametrize("kind", ["llama", "bloom"])
def test_a_tokenizer_with_more_ids_than_its_model_has_rows_is_refused(tmp_path, kind):
    ids = load_tokenizer(ModelSpec(model=model(tmp_path, kind, 0)["model"])).get_vocab_size()
    base = model(tmp_path, kind, 1, vocab_size=ids - 1)
    with pytest.raises(UserError, match=f"{ids:,} tokens, and the model only {ids - 1:,}"):
        Detector.load(write_spec(tmp_path / "profile", [(base, base)]))


@pytest.mark.parametrize("avx512", [False, True])
def test_adapters_on_sixteen_bit_weights_score_as_peft_does(tmp_path, monkeypatch, avx512):
    capability = "AVX512" if avx512 else "AVX2"
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    base = model(tmp_path, "llama", 1, dtype="bfloat16")
    pair = adapted(base, tmp_path / "human", "3"), adapted(base, tmp_path / "machine", "23")
    found = found_ratios(write_spec(tmp_path / "profile", [pair]))
    assert found == pytest.approx(expected_ratios(*pair), abs=1e-4)


@pytest.mark.parametrize("keep", [0, 20, 2000, -10])
def test_a_checkpoint_that_is_cut_short_is_refused(tmp_path, keep):
    base = model(tmp_path, "llama", 1)
    file = Path(base["model"], "model.safetensors")
    file.write_bytes(file.read_bytes()[:keep])
    with pytest.raises(UserError, match="Cannot load"):
        Detector.load(write_spec(tmp_path / "profile", [(base, base)]))


@pytest.mark.models
@pytest.mark.slow
def test_the_reference_pair_is_loaded_and_run_without_transformers():
    program = f"""
import sys, telescope
[verdict] = telescope.Detector.load("smollm2-135m").detect([{TEXTS[0]!r}])
print(verdict.binoculars > 0, "transformers" in sys.modules, "peft" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "True False False\n"


@pytest.mark.parametrize(("kind", "layers"), [("llama", "23"), ("llama", "0123"), ("bloom", "23")])
@pytest.mark.parametrize("both_tuned", [False, True])
def test_adapters_share_one_base_and_score_as_peft_does(tmp_path, kind, layers, both_tuned):
    base = model(tmp_path, kind, 1)
    observer = adapted(base, tmp_path / "human", layers) if both_tuned else base
    pair = observer, adapted(base, tmp_path / "machine", layers)
    profile = write_spec(tmp_path / "profile", [pair])
    assert found_ratios(profile) == pytest.approx(expected_ratios(*pair), abs=1e-4)
    spec = Profile.load(profile).spec
    first, second = LoadedModels(spec, "cpu", "float32").pair(spec.scorers[0].pairs[0]).models
    assert first is second


def test_an_ensemble_scores_the_mean_of_its_pairs(tmp_path):
    pairs = [(model(tmp_path, kind, 1), model(tmp_path, kind, 2)) for kind in ("llama", "bloom")]
    mean = torch.tensor([expected_ratios(*pair) for pair in pairs]).mean(0).tolist()
    assert found_ratios(write_spec(tmp_path / "profile", pairs)) == pytest.approx(mean, abs=1e-4)


@pytest.mark.parametrize("kind", ["llama", "bloom"])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_sixteen_bit_scores_stay_close(tmp_path, kind, device):
    pair = model(tmp_path, kind, 1), model(tmp_path, kind, 2)
    found = found_ratios(write_spec(tmp_path / "profile", [pair]), device=device, dtype="bfloat16")
    assert found == pytest.approx(expected_ratios(*pair), abs=0.02)


@pytest.mark.parametrize("name", ["paper-flor", "paper-bloom", "paper-telescope", "salamandra-2b"])
def test_a_large_profile_runs_with_small_stand_ins_for_its_models(tmp_path, invoke, name):
    kind = "llama" if name == "salamandra-2b" else "bloom"
    text = (BUILT_IN / name / "profile.toml").read_text()
    for seed, hub_id in enumerate(set(re.findall(r'model = "(.+)"', text))):
        text = text.replace(f'"{hub_id}"', f'"{model(tmp_path, kind, seed)["model"]}"')
    (tmp_path / "profile.toml").write_text(text)
    posts = tmp_path / "posts.csv"
    rows = [f'{code},"{n} {TEXTS[0]}"' for code in LANGUAGES for n in range(10)]
    posts.write_text("\n".join(["language,text", *rows]), "utf-8")
    finished = invoke("calibrate", posts, "--fpr=0.2", "--profile", tmp_path, "--out", tmp_path)
    assert finished.returncode == 0, finished.stderr
    verdicts = Detector.load(tmp_path).detect(Post(TEXTS[1], language=code) for code in LANGUAGES)
    assert [verdict.reason for verdict in verdicts] == [None] * 6


def test_a_pair_whose_vocabularies_differ_is_refused(tmp_path):
    pair = model(tmp_path, "llama", 1), model(tmp_path, "llama", 2)
    write_tokenizer(pair[1]["model"], TEXTS)
    with pytest.raises(UserError, match="different vocabularies"):
        Detector.load(write_spec(tmp_path / "profile", [pair]))


def test_a_model_with_only_a_pickle_is_refused(tmp_path):
    base = model(tmp_path, "llama", 1)
    shutil.move(f"{base['model']}/model.safetensors", f"{base['model']}/pytorch_model.bin")
    with pytest.raises(UserError, match="safetensors"):
        Detector.load(write_spec(tmp_path / "profile", [(base, base)]))


def test_a_model_that_cannot_be_downloaded_gives_one_line(tmp_path, run_cli):
    finished = run_cli(
        "score", "-", "--profile=paper-flor", env={"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    )
    assert finished.returncode == 2
    [line] = finished.stderr.splitlines()
    assert "Cannot load projecte-aina/FLOR-1.3B" in line


def test_a_model_that_does_not_fit_says_so(tmp_path, monkeypatch):
    base = model(tmp_path, "bloom", 1)
    monkeypatch.setattr(
        AutoModelForCausalLM, "from_pretrained", lambda *_, **__: torch.empty(2**60)
    )
    with pytest.raises(UserError, match="does not fit in memory"):
        Detector.load(write_spec(tmp_path / "profile", [(base, base)]))


def test_pairs_take_devices_in_turn_unless_they_share_a_model():
    pairs = [
        PairSpec(observer=ModelSpec(model=first), performer=ModelSpec(model=second))
        for first, second in ["ab", "cd", "ed"]
    ]
    places = {spec.model: place for spec, place in place_models(pairs, [0, 1, 2]).items()}
    assert places == {"a": 0, "b": 0, "c": 1, "d": 1, "e": 1}
