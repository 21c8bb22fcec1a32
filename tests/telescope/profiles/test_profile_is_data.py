"""Someone else's profile runs no code, hangs nothing, and carries off none of the user's files."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from telescope import Detector, Post, UserError
from telescope.profiles.adapter import CLASSIFIER_FILE, CONFIG_FILE, WEIGHTS_FILE
from telescope.profiles.profile import Profile
from tests.support.failing_writes import FAULTS, contents, fail_each_write
from tests.support.release import RELEASE
from tests.support.tiny_models import sample_texts, write_model, write_spec

pytestmark = pytest.mark.timeout(300)

HEAD, ADAPTER = "head-4e10885f17e8.safetensors", "adapter-5a47a3601c66"
SECRET = b'{"password": "hunter2"}'


@pytest.fixture
def folder(tmp_path):
    """A stored profile, whose models lie outside its folder."""
    (tmp_path / "models").symlink_to(RELEASE / "models")
    return Path(shutil.copytree(RELEASE / "fused", tmp_path / "fused"))


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def with_fields(file, fields):
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


def score(folder):
    return Detector.load(folder).detect([Post(sample_texts()[0], language="es")])[0].score


def refusal_to_copy(folder):
    with pytest.raises(UserError) as refusal:
        Profile.load(folder).save(folder.with_name("out"))
    assert not folder.with_name("out").exists()
    assert "hunter2" not in str(refusal.value)
    return str(refusal.value)


@pytest.mark.parametrize(
    "fields",
    [
        {"peft_type": "XLORA"},
        {"peft_type": None},
        {"megatron_config": {"a": 1}},
        {"megatron_core": "this"},
        {"use_dora": True},
        {"init_lora_weights": "pissa"},
        {"modules_to_save": ["lm_head"]},
        {"a_later_feature": "on"},
        {"r": 0},
        {"lora_alpha": "many"},
    ],
    ids=str,
)
def test_only_plain_lora_is_loaded_or_copied(folder, fields):
    (folder / "thresholds.json").unlink()
    with_fields(folder / "adapter-34b5ca7c494e" / CONFIG_FILE, fields)
    with pytest.raises(UserError, match="plain LoRA"):
        Detector.load(folder)
    assert "plain LoRA" in refusal_to_copy(folder)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["index", "named index", "adapter", "tokenizer class"])
def test_no_file_of_a_model_leads_to_a_pickle(tmp_path, monkeypatch, way):
    import torch

    model = write_model(tmp_path / "model", "bloom")
    tensors = load_file(model / "model.safetensors")
    for name in ("pytorch_model.bin", "adapter_model.bin"):
        torch.save({key: torch.from_numpy(each) for key, each in tensors.items()}, model / name)
    index = json.dumps({"metadata": {}, "weight_map": dict.fromkeys(tensors, "pytorch_model.bin")})
    if way == "adapter":
        shutil.copy(RELEASE / "fused" / ADAPTER / CONFIG_FILE, model)
    elif way == "named index":
        (model / "own.safetensors.index.json").write_text(index)
        with_fields(model / "config.json", {"transformers_weights": "own.safetensors.index.json"})
    else:
        (model / "model.safetensors").unlink()
    if way == "index":
        (model / "model.safetensors.index.json").write_text(index)
    if way == "tokenizer class":
        with_fields(model / "config.json", {"model_type": "llama"})
        with_fields(model / "tokenizer_config.json", {"tokenizer_class": "BloomForCausalLM"})
    unpickled = []
    monkeypatch.setattr(torch, "load", lambda file, **_: unpickled.append(file))
    with pytest.raises(UserError):
        Detector.load(write_spec(tmp_path / "profile", [(model, model)]))
    assert unpickled == []


@pytest.mark.parametrize(
    "name",
    [
        "thresholds.json",
        "training-digests.safetensors",
        HEAD,
        *(f"{ADAPTER}/{name}" for name in (CONFIG_FILE, WEIGHTS_FILE, CLASSIFIER_FILE)),
    ],
)
@pytest.mark.parametrize("kind", ["device", "pipe", "private file"])
def test_a_file_that_is_not_what_it_should_be_is_neither_read_nor_copied(folder, name, kind):
    if name != "thresholds.json":
        (folder / "thresholds.json").unlink()
    (private := folder.with_name("private.json")).write_bytes(SECRET)
    (folder / name).unlink()
    if kind == "pipe":
        os.mkfifo(folder / name)
    else:
        (folder / name).symlink_to("/dev/zero" if kind == "device" else private)
    refusal_to_copy(folder)
    with pytest.raises(UserError):
        Detector.load(folder)


@pytest.mark.parametrize("named", [HEAD, ADAPTER])
@pytest.mark.parametrize("path", ["../private", "../private/key.json", "{}/private/key.json"])
def test_a_path_out_of_the_folder_copies_nothing_private(folder, tmp_path, named, path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "key.json").write_bytes(SECRET)
    edit(folder / "profile.toml", named, path.format(tmp_path))
    refusal_to_copy(folder)


def test_weights_that_no_part_would_parse_are_refused(folder, tmp_path):
    Profile.load(folder).save(copy := tmp_path / "copy")
    save_file({"private": np.ones(2)}, tmp_path / "own.safetensors")
    edit(copy / "profile.toml", 'kind = "pair"', 'kind = "pair"\nweights = "../own.safetensors"')
    assert "has no `weights`" in refusal_to_copy(copy)


def test_other_files_beside_an_adapter_stay_behind_and_the_copy_keeps_its_thresholds(folder):
    before = score(folder)
    (private := folder.with_name("private.json")).write_bytes(SECRET)
    (folder / ADAPTER / "notes.json").symlink_to(private)
    (folder / ADAPTER / "more").symlink_to(folder.parent)
    profile = Profile.load(folder)
    table = profile.thresholds.model_copy(update={"fingerprint": profile.fingerprint})
    profile.save(out := folder.with_name("out"), table)
    assert SECRET not in contents(out).values()
    assert score(out) == before


@pytest.mark.parametrize("layout", ["ConfigMap", "hub cache"])
def test_a_profile_made_of_links_keeps_its_scores_and_can_be_copied(folder, tmp_path, layout):
    (linked := tmp_path / "linked").mkdir()
    if layout == "ConfigMap":
        shutil.copytree(folder, linked / "..2026_01_01")
        (linked / "..data").symlink_to("..2026_01_01")
        for entry in folder.iterdir():
            (linked / entry.name).symlink_to(f"..data/{entry.name}")
    else:
        for number, file in enumerate(filter(Path.is_file, folder.rglob("*"))):
            (link := linked / file.relative_to(folder)).parent.mkdir(exist_ok=True)
            link.symlink_to(shutil.copy(file, tmp_path / f"blob{number}"))
    profile = Profile.load(linked)
    profile.save(out := tmp_path / "out", profile.thresholds)
    assert not any(map(Path.is_symlink, out.rglob("*")))
    assert score(linked) == score(out) == score(folder)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("in_place", [False, True])
def test_a_profile_is_saved_whole_or_not_at_all(tmp_path, fault, in_place):
    old = Profile.load(RELEASE / "paper")
    old.save(live := tmp_path / "live", old.thresholds)
    new = Profile.load(live if in_place else RELEASE / "fused")
    new = replace(new, calibration_digests={"es": frozenset({1})})
    table = new.thresholds.model_copy(update={"fpr": 0.3})
    outcomes = fail_each_write(live, lambda: new.save(live, table), fault)
    assert all(isinstance(each, UserError | KeyboardInterrupt | None) for each in outcomes)


def test_a_language_that_the_weights_were_not_trained_for_is_refused(folder):
    (folder / "thresholds.json").unlink()
    edit(folder / "profile.toml", "languages = [", 'languages = ["fr",')
    with pytest.raises(UserError, match="language 'fr', and its weights were not trained"):
        Detector.load(folder)
