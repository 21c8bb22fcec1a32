import json
import random
from collections import Counter

import pytest
from safetensors.torch import load_file

from calibrate.data.examples import Example
from calibrate.training import loop
from calibrate.training.excerpts import Excerpt, balancing_weights
from calibrate.training.training_set import drawn, hold_out, with_languages
from telescope import Detector, Post
from telescope.profiles.profile import Profile
from telescope.profiles.weights import Weights
from tests.support.synthetic import write_rows
from tests.support.tiny_models import sample_texts, write_model

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("trusted_languages")]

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


@pytest.fixture
def train_fused(train, tmp_path):
    def run(*options, encoder="xlm-roberta", **others):
        folder = write_model(tmp_path / "encoder", encoder)
        finished = train("--recipe=fused", "--encoder", folder, "--steps=4", *options, **others)
        assert finished.returncode == 0, finished.stderr
        return Profile.load(tmp_path / "trained").spec.scorers[0]

    return run


def test_the_fused_recipe_makes_the_kind_of_profile_that_ships(train_fused):
    def kind(scorer):
        parts = {
            name: (part.kind, part.version, part.products, part.encoder and part.encoder.states)
            for name, part in scorer.named_parts.items()
        }
        sums = {name.partition(".")[0] for name in Weights(scorer.combiner.weights)}
        return parts, scorer.combiner.kind, sums

    assert kind(train_fused()) == kind(Profile.load("default").spec.scorers[0])


def test_a_fused_profile_is_calibrated_adapted_and_served_with_its_cascade(
    train_fused, measure, invoke, tmp_path
):
    train_fused("--encoder-texts=600")
    assert measure("--objective=fpr")["overall"]["auroc"]["value"] > 0.95
    fresh = rows(20, seed=3)
    posts = [Post(row["text"], language="es") for row in fresh]
    whole, cascaded = (
        Detector.load(tmp_path / "trained", cascade=cascade).detect(posts)
        for cascade in (False, True)
    )
    assert [each.label for each in cascaded] == [each.label for each in whole]
    assert sum(each.label == "machine" for each in whole[1::2]) >= 18
    assert sum(each.cleared_by_cascade for each in cascaded[0::2]) >= 5

    chance = random.Random(0)
    campaign = [
        {"text": " ".join(chance.sample(WORDS[0::8][:22], 20)), "label": "machine"}
        for _ in range(60)
    ]
    decided = [row | {"language": "es"} for row in campaign[:40] + rows(80, seed=4)[0::2]]
    file, adapted = write_rows(tmp_path / "decided.jsonl", decided), tmp_path / "adapted"
    finished = invoke("adapt", file, "--profile", tmp_path / "trained", "--out", adapted)
    assert finished.returncode == 0, finished.stderr
    later = [Post(row["text"], language="es") for row in campaign[40:]]
    before = Detector.load(tmp_path / "trained").detect(later)
    assert sum(each.label == "machine" for each in before) <= 4
    found = Detector.load(adapted, cascade=True).detect(later)
    assert sum(each.label == "machine" for each in found) >= 16


def test_the_fused_recipe_takes_other_models_and_does_without_ngrams(train_fused, measure):
    scorer = train_fused("--no-ngrams", "--no-vary", kind="bloom", encoder="bert")
    assert list(scorer.named_parts) == ["statistics", "encoder", "early", "middle"]
    assert measure("--objective=fpr")["overall"]["auroc"]["value"] > 0.8


def test_a_kind_of_text_is_drawn_as_often_however_many_rows_it_has():
    examples = [
        Example(f"{source} {n}", "human", "es", columns={"Source": source})
        for source, count in (("large", 500), ("small", 30), ("tiny", 4))
        for n in range(count)
    ]

    def counts(found):
        return Counter(each.text.split()[0] for each in found)

    assert counts(drawn(examples, 44, seed=0)) == {"large": 20, "small": 20, "tiny": 4}
    assert counts(drawn(examples, 1050, seed=0)) == {"large": 948, "small": 90, "tiny": 12}


def test_a_common_new_language_needs_no_language_column():
    french = "Nous sommes allés au marché ce matin, puis nous avons déjeuné chez ma grand-mère."
    german = "Wir sind heute Morgen auf den Markt gegangen und haben bei meiner Oma gegessen."
    examples = [Example(french)] * 40 + [Example(german)]
    assert [each.language for each in with_languages(examples, "py3langid", ["es"])] == ["fr"] * 40


def test_an_interrupted_run_resumes_to_the_same_weights(train, tmp_path, monkeypatch):
    options = "--recipe=paper", "--steps=6"
    train(*options, out="whole")
    monkeypatch.setenv("TELESCOPE_CACHE_DIR", str(tmp_path / "second-cache"))
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    rate = loop.Schedule.share

    def interrupting(schedule, step):
        if step == 3:
            raise KeyboardInterrupt
        return rate(schedule, step)

    monkeypatch.setattr(loop.Schedule, "share", interrupting)
    assert train(*options, out="resumed").returncode != 0
    monkeypatch.setattr(loop.Schedule, "share", rate)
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
