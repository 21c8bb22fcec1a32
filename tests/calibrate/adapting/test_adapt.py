import random

import numpy as np
import pytest

from calibrate.adapting.decisions import word_overlap
from calibrate.data.scoring import CachedScoring
from calibrate.training.background import Background
from telescope import Detector, Post
from telescope.profiles.profile import Profile
from telescope.profiles.spec import CombinerSpec, PartSpec
from telescope.profiles.thresholds import Band, ThresholdTable
from telescope.profiles.weights import save_weights
from telescope.settings import Settings
from tests.support.release import RELEASE
from tests.support.synthetic import write_rows
from tests.support.tiny_models import sample_texts

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("trusted_languages")]

WORDS = sorted({word for word in " ".join(sample_texts()).split() if word.isalpha()})


def rows(label, count, seed, words=None):
    """A campaign keeps to a few words, and people use them all."""
    chance, words = (
        random.Random(f"{label}{seed}"),
        words or WORDS[:: 150 if label == "machine" else 1],
    )
    return [
        {
            "text": " ".join(chance.choices(words, k=30)),
            "label": label,
            "language": "es",
            "author": f"{label}-{number % 12}",
        }
        for number in range(count)
    ]


def posts(found):
    return [Post(row["text"], language="es") for row in found]


def flags(profile, found, **options):
    verdicts = Detector.load(profile, **options).detect(posts(found))
    return np.array([verdict.label == "machine" for verdict in verdicts])


@pytest.fixture(scope="module")
def base(tmp_path_factory, trusted_languages):
    """Like `default` in shape. Its one test, of the ratio, flags a twentieth of human posts."""
    folder = tmp_path_factory.mktemp("base")
    spec = Profile.load(RELEASE / "fused").spec
    pair, encoder = spec.scorers[0].parts[0], spec.scorers[0].encoder
    probe = PartSpec(kind="probe", encoder=encoder.model_copy(update={"states": "int8"}))

    def profile(parts, combiner):
        scorer = spec.scorers[0].model_copy(update={"parts": parts, "combiner": combiner})
        return Profile("base", spec.model_copy(update={"scorers": [scorer], "max_windows": 1}))

    humans = rows("human", 200, seed=0)
    scoring = CachedScoring(profile([pair, probe], CombinerSpec()), Settings(cache_dir=folder))
    reader = scoring.pipeline.scorers[0].parts["probe"]
    states = np.array(scoring.states(reader, [row["text"] for row in humans]))
    no_probe = np.zeros(states[0].size + 1)
    background = Background.fit(states, [number % 2 for number in range(len(states))], no_probe)
    weights, combiner = folder / "probe.safetensors", folder / "combiner.safetensors"
    save_weights({"probe": no_probe, **background.arrays()}, weights)
    save_weights({"test/ratio/statistics": np.eye(11)[0], "tail_scale": [0]}, combiner)
    made = profile(
        [pair, probe.model_copy(update={"weights": str(weights)})],
        CombinerSpec(kind="minimum", weights=str(combiner)),
    )
    scores = sorted(each.score for each in scoring.measure(posts(humans)))
    band = Band(min_tokens=0, threshold=scores[10], texts=200, human_scores=scores)
    table = ThresholdTable(
        fingerprint=made.fingerprint,
        objective="fpr",
        languages={"es": [band], "gl": [band]},
        cascade_margins={"es": 0},
    )
    made.save(folder / "base", table)
    return folder / "base"


@pytest.fixture
def adapt(invoke, base, tmp_path):
    def run(decided, *options, profile=base, out="adapted"):
        data = write_rows(tmp_path / "decided.jsonl", decided)
        return invoke("adapt", data, "--profile", profile, "--out", tmp_path / out, *options)

    return run


DECIDED = rows("machine", 40, seed=1) + rows("human", 120, seed=1)


def test_it_learns_a_campaign_and_forgets_nothing(adapt, base, tmp_path):
    finished = adapt(DECIDED)
    assert finished.returncode == 0, finished.stderr
    assert "Flagged before" in finished.stdout
    assert "There is no --sample" in finished.stderr

    adapted, campaign, humans = tmp_path / "adapted", rows("machine", 40, 2), rows("human", 200, 2)
    assert flags(base, campaign).mean() < 0.5 < 0.85 < flags(adapted, campaign).mean()
    assert flags(adapted, campaign, cascade=True).mean() > 0.85
    before, after = flags(base, humans), flags(adapted, humans)
    assert before.any()
    assert after[before].all()
    assert after.sum() <= before.sum() + 1
    in_galician = [Post(row["text"], language="gl") for row in campaign]
    labels = [
        [v.label for v in Detector.load(each).detect(in_galician)] for each in (base, adapted)
    ]
    assert labels[0] == labels[1]
    assert "holds a profile" in adapt(DECIDED).stderr


def test_a_second_campaign_is_added_to_the_first(adapt, tmp_path):
    adapt(DECIDED)
    second = rows("machine", 60, 3, WORDS[7::150])
    sample = write_rows(tmp_path / "sample.jsonl", rows("human", 210, 4))
    decided = second[:40] + DECIDED[40:]
    finished = adapt(decided, "--sample", sample, profile=tmp_path / "adapted", out="twice")
    assert finished.returncode == 0, finished.stderr
    assert "no --sample" not in finished.stderr
    assert flags(tmp_path / "twice", second[40:] + rows("machine", 20, 5)).mean() > 0.85


def test_it_joins_the_decisions_of_a_review_to_the_posts_by_id(adapt, tmp_path):
    stream = [
        {"id": f"p-{number}"} | {name: value for name, value in row.items() if name != "label"}
        for number, row in enumerate(DECIDED + rows("machine", 30, seed=6))
    ]
    lines = [f"p-{number},{row['label']},account," for number, row in enumerate(DECIDED)]
    decisions = tmp_path / "decisions.csv"
    decisions.write_text("\n".join(["post_id,decision,kind,chance", *reversed(lines)]))
    assert adapt(stream, "--decisions", decisions).returncode == 0
    adapt(DECIDED, out="labelled")
    joined, labelled = (Profile.load(tmp_path / name) for name in ("adapted", "labelled"))
    assert joined.fingerprint == labelled.fingerprint


def test_with_nothing_to_learn_it_says_so_and_writes_nothing(adapt, tmp_path):
    finished = adapt(rows("machine", 40, 1, WORDS) + DECIDED[40:])
    assert (finished.returncode, "no better" in finished.stderr) == (2, True)
    assert not (tmp_path / "adapted").exists()


@pytest.mark.parametrize(
    ("decided", "cause"),
    [
        (DECIDED[35:], "5 generated and 120 human posts"),
        (DECIDED[40:], "Every post is labelled human"),
        ([*DECIDED, DECIDED[0] | {"label": "human"}], "contradict each other: the rows '1', '161'"),
        ([row | {"author": row["label"]} for row in DECIDED], "by 1 authors or groups"),
    ],
)
def test_decisions_that_cannot_teach_get_a_clear_message(adapt, decided, cause):
    finished = adapt(decided)
    assert (finished.returncode, cause in finished.stderr) == (2, True), finished.stderr


def test_authors_are_read_from_the_column_that_is_named(adapt):
    decided = [row | {"user": row["label"]} for row in DECIDED]
    assert "by 1 authors or groups" in adapt(decided, "--author-column", "user").stderr


def test_a_profile_with_no_description_of_human_text_is_refused(adapt):
    assert "cannot be adapted" in adapt(DECIDED, profile=RELEASE / "fused").stderr


def test_posts_on_other_subjects_share_few_words():
    def texts(seed, words):
        return [row["text"] for row in rows("human", 100, seed, words)]

    assert word_overlap(texts(0, WORDS[::2]), texts(1, WORDS[::2])) == pytest.approx(1, abs=0.1)
    assert word_overlap(texts(0, WORDS[::2]), texts(1, WORDS[1::2])) < 0.1
