import json
import random

import pytest
from safetensors.torch import load_file

from calibrate.data.examples import Example
from calibrate.training import loop
from calibrate.training.excerpts import Excerpt, balancing_weights
from calibrate.training.training_set import hold_out
from telescope import Detector, Post
from telescope.profiles.profile import Profile
from tests.support.synthetic import write_rows
from tests.support.tiny_models import sample_texts, write_model

pytestmark = pytest.mark.slow

WORDS = sorted({word for word in " ".join(sample_texts()).split() if word.isalpha()})


def rows(count, seed, languages=("es",)):
    """The two labels use different words, so that there is something to learn."""
    chance = random.Random(seed)
    return [
        {"text": " ".join(chance.sample(words, 20)), "label": label, "language": language}
        for language in languages
        for _ in range(count)
        for label, words in (("human", WORDS[0::8]), ("machine", WORDS[1::8]))
    ]


@pytest.fixture
def train(invoke, tmp_path):
    def run(*options, kind="llama", data=None, out="trained"):
        file = write_rows(tmp_path / "train.jsonl", data or rows(60, seed=0))
        base = write_model(tmp_path / kind, kind)
        return invoke("train", file, "--base", base, "--out", tmp_path / out, *options)

    return run


@pytest.fixture
def measure(invoke, tmp_path):
    def run(objective):
        profile = tmp_path / "trained"
        calibration = write_rows(tmp_path / "calibration.jsonl", rows(100, seed=1))
        invoke("calibrate", calibration, objective, "--profile", profile, "--out", profile)
        test = write_rows(tmp_path / "test.jsonl", rows(40, seed=2))
        finished = invoke("evaluate", test, "--profile", profile, "--json", "--no-schemes")
        return json.loads(finished.stdout)["results"][0]

    return run


@pytest.mark.parametrize("kind", ["llama", "bloom"])
def test_the_papers_recipe_learns_what_generated_text_is_like(train, measure, kind):
    finished = train("--recipe=paper", "--steps=25", "--learning-rate=0.03", kind=kind)
    assert "as performer" in finished.stderr
    assert measure("--objective=f1")["overall"]["auroc"]["value"] > 0.85


def test_the_papers_recipe_makes_an_adapter_a_language_with_the_papers_settings(train, tmp_path):
    train("--recipe=paper", "--steps=1", data=rows(12, 0, ["es", "gl"]))
    scorers = Profile.load(tmp_path / "trained").spec.scorers
    assert sorted(scorer.languages for scorer in scorers) == [["es"], ["gl"]]
    for folder in tmp_path.glob("trained/adapter-*"):
        config = json.loads((folder / "adapter_config.json").read_text())
        assert (config["r"], config["lora_alpha"], config["lora_dropout"]) == (64, 16, 0.1)


@pytest.mark.parametrize("vary", ["--vary", "--no-vary"])
def test_every_part_of_the_fused_recipe_learns(train, measure, tmp_path, vary):
    encoder = write_model(tmp_path / "encoder", "xlm-roberta")
    options = "--encoder-texts=4000", "--steps=20", "--learning-rate=0.02", vary
    finished = train("--recipe=fused", "--encoder", encoder, *options)
    assert finished.returncode == 0, finished.stderr
    result = measure("--objective=fpr")
    assert result["overall"]["auroc"]["value"] > 0.95
    for part in ("statistics", "encoder", "ngrams"):
        assert result["part_auroc"][part]["all"]["value"] > 0.8
    post = Post(rows(1, seed=3)[1]["text"], language="es")
    [verdict] = Detector.load(tmp_path / "trained", cascade=True).detect([post])
    assert (verdict.label, verdict.binoculars > 0) == ("machine", True)


def test_an_interrupted_run_resumes_to_the_same_weights(train, tmp_path, monkeypatch):
    options = "--recipe=paper", "--steps=6"
    train(*options, out="whole")
    monkeypatch.setenv("TELESCOPE_CACHE_DIR", str(tmp_path / "second-cache"))
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    rate = loop.Schedule.rate

    def interrupting(schedule, step):
        if step == 3:
            raise KeyboardInterrupt
        return rate(schedule, step)

    monkeypatch.setattr(loop.Schedule, "rate", interrupting)
    assert train(*options, out="resumed").returncode != 0
    monkeypatch.setattr(loop.Schedule, "rate", rate)
    assert "resuming at step 4 of 6" in train(*options, out="resumed").stderr
    whole, resumed = (
        load_file(next(tmp_path.glob(f"{name}/adapter-*/*.safetensors")))
        for name in ("whole", "resumed")
    )
    assert all(whole[name].allclose(resumed[name], atol=1e-6) for name in whole)
    assert "Training" not in train(*options, out="again").stderr


def test_a_trained_profile_names_no_folder_of_the_cache(train, tmp_path):
    train("--recipe=paper", "--steps=1")
    assert "cache" not in (tmp_path / "trained" / "profile.toml").read_text()


def test_with_no_generated_rows_it_points_to_mirror(train):
    finished = train(data=[row for row in rows(20, 0) if row["label"] == "human"])
    assert (finished.returncode, "telescope mirror" in finished.stderr) == (2, True)


def test_held_out_rows_share_no_group_with_training_rows():
    examples = [
        Example(id=str(n), text=f"text {n}", label=("human", "machine")[n % 2], group=str(n // 4))
        for n in range(200)
    ]
    training, held = hold_out(examples, share=0.2, most=100, seed=0)
    assert (len(training), len(held)) == (160, 40)
    assert not {row.group for row in training} & {row.group for row in held}


def test_labels_weigh_the_same_within_a_language():
    excerpts = [Excerpt("text", n < 3, "es", "") for n in range(4)]
    weights = balancing_weights(excerpts)
    assert sum(weights[:3]) == pytest.approx(weights[3])


def test_a_profile_in_out_is_replaced_only_when_asked(train, tmp_path):
    options = "--recipe=paper", "--steps=1"
    assert train(*options).returncode == train(*options).returncode == 0
    before = (tmp_path / "trained/profile.toml").read_text()
    assert "holds another profile" in train(*options, "--rank=2").stderr
    thresholds = tmp_path / "trained/thresholds.json"
    thresholds.write_text("{}")
    assert "holds a calibrated profile" in train(*options).stderr
    assert (thresholds.read_text(), (tmp_path / "trained/profile.toml").read_text()) == (
        "{}",
        before,
    )
    assert train(*options, "--rank=2", "--overwrite").returncode == 0
    assert not thresholds.exists()
