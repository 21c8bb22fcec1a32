"""Rebuilds the built-in `default`: python -m recipes.default DATA_FOLDER

It keeps the pair of `default-1`, tunes its encoder further, and fits the rest. It needs Apertium
with its es-gl, pt-gl, es-pt and spa-cat data. What the models compute is cached, so run it again
to resume.
"""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import typer

from calibrate.data.scoring import CachedScoring
from calibrate.training.background import Background
from calibrate.training.encoder import EncoderTuning, tune_encoder
from calibrate.training.excerpts import Excerpt, balancing_weights, post_like
from calibrate.training.fused import CLEANING
from calibrate.training.ngrams import fit_ngrams
from calibrate.training.probes import Array, fit_early_probe, fit_probe, logits
from calibrate.training.run import AdapterShape, TrainingRun
from recipes import accounts
from recipes.combiner import cheap_scores, combiner_weights
from recipes.continuations import continued
from recipes.corpus_rows import INFORMAL, human_rows, training_rows
from recipes.open_data import BUILT_IN, Row, read_corpus, telescope, write_rows
from telescope.profiles.adapter import CLASSIFIER_FILE
from telescope.profiles.profile import Profile
from telescope.profiles.spec import CombinerSpec, EncoderSpec, PartSpec, ProfileSpec
from telescope.profiles.weights import Weights
from telescope.scoring.parts.probe import unshouted
from telescope.settings import Settings
from telescope.text.cleaning import clean
from telescope.text.sameness import text_digest

FIRST = Profile.load("default-1")
MODEL_CARD = "README.md"

# Chosen on the choosing half.
EARLY_LAYERS = 3
TUNING = EncoderTuning(8, AdapterShape(rank=16, alpha=32, top_layers=5), learning_rate=5e-4)

# Human texts of each language.
SCALING_TEXTS, CALIBRATION_TEXTS = 150, 500


def spec_with(
    encoder: EncoderSpec, /, combiner: CombinerSpec | None = None, **weights: str
) -> ProfileSpec:
    """With the probe, and each other part that has its `weights`."""
    first = FIRST.spec.scorers[0]
    deep = encoder.model_copy(update={"states": "int8"})
    shallow = deep.model_copy(update={"layers": EARLY_LAYERS})
    parts = [
        first.named_parts["statistics"].model_copy(update={"version": 2, "products": "int8"}),
        PartSpec(kind="probe", name="encoder", encoder=deep, weights=weights.get("encoder")),
        PartSpec(kind="ngrams", weights=weights.get("ngrams")),
        PartSpec(kind="probe", name="early", encoder=shallow, weights=weights.get("early")),
    ]
    parts = parts[:2] + [part for part in parts[2:] if part.weights]
    scorer = first.model_copy(update={"parts": parts, "combiner": combiner or CombinerSpec()})
    segments = FIRST.spec.max_windows if combiner else 1
    changes = {"scorers": [scorer], "cleaning": CLEANING, "max_windows": segments}
    return FIRST.spec.model_copy(update=changes)


def cleaned(row: Row) -> str:
    return clean(row["text"], CLEANING, 10_000).text


def excerpts_of(rows: list[Row], seed: int) -> list[Excerpt]:
    return [
        Excerpt(
            post_like(cleaned(row), seed), row["label"] == "human", row["language"], row["group"]
        )
        for row in rows
    ]


def tuned_encoder(rows: list[Row], run: TrainingRun) -> EncoderSpec:
    """On other excerpts of the rows than the probes get."""
    excerpts = [each._replace(text=unshouted(each.text)) for each in excerpts_of(rows, seed=1)]
    return tune_encoder(FIRST.spec.scorers[0].encoder, excerpts, TUNING, run)


def row_weights(rows: list[Row], excerpts: list[Excerpt]) -> list[float]:
    """Large sources count less for each row, and posts count double."""
    sizes = Counter((row["source"], row["label"]) for row in rows)
    own = np.array([sizes[row["source"], row["label"]] ** -0.5 for row in rows])
    own *= [2 if row["domain"] in INFORMAL else 1 for row in rows]
    return balancing_weights(excerpts, list(own / own.mean()))


def classifier_of(encoder: EncoderSpec, states: np.ndarray) -> Array:
    """The adapter's own classifier, as a probe. It reads the last layer's mean."""
    classifier = Weights(f"{encoder.adapter}/{CLASSIFIER_FILE}")
    slopes = np.zeros(states.shape[1:])
    slopes[-2] = classifier["weight"]
    return np.append(slopes, classifier["bias"])


def train(rows: list[Row], scaling: list[Row], settings: Settings) -> ProfileSpec:
    """`scaling` are other human rows, which put each part on one scale."""
    run = TrainingRun.from_settings(settings, seed=0)
    encoder = tuned_encoder(rows + continued(rows, run), run)
    excerpts = excerpts_of(rows, seed=0)
    texts, human_texts = [each.text for each in excerpts], [cleaned(row) for row in scaling]
    scoring = CachedScoring(Profile("the encoder", spec_with(encoder)), settings)
    reader = scoring.pipeline.scorers[0].parts["encoder"]
    states = np.array(scoring.states(reader, texts))
    del scoring, reader

    is_human, weights = np.array([each.is_human for each in excerpts]), row_weights(rows, excerpts)
    probes = np.array([fit_probe(states, is_human, weights), classifier_of(encoder, states)])
    kinds = [(row["source"], row["language"]) for row in rows if row["label"] == "human"]
    background = Background.fit(states[is_human], kinds, probes[0])
    ngrams = fit_ngrams(excerpts, weights, inverse_penalty=3)
    files = {
        "encoder": run.stored({"encoder": probes, **background.arrays()}),
        "ngrams": run.stored(ngrams.arrays()),
    }

    parts = Profile("the parts", spec_with(encoder, **files))
    found = CachedScoring(parts, settings).numbers(human_texts)
    humans = [
        (row["language"], found[text]) for row, text in zip(scaling, human_texts, strict=True)
    ]
    combiner = combiner_weights(humans, Weights(FIRST.spec.scorers[0].head))
    cheap = {
        "encoder": np.array([logits(probe, states) for probe in probes]).T,
        "ngrams": np.array([[ngrams.logit(text)] for text in texts]),
    }
    scores = cheap_scores(combiner, cheap, [each.language for each in excerpts])
    files["early"] = run.stored({"early": fit_early_probe(states, EARLY_LAYERS, scores)})
    return spec_with(encoder, CombinerSpec(kind="minimum", weights=run.stored(combiner)), **files)


def main(data: Path, work: Path = Path("build/default")) -> None:
    corpus = read_corpus(data / "open")
    rows = training_rows(corpus)
    humans = human_rows(corpus, SCALING_TEXTS + CALIBRATION_TEXTS).values()
    scaling = [row for own in humans for row in own[:SCALING_TEXTS]]
    calibration = [row for own in humans for row in own[SCALING_TEXTS:]]

    spec = train(rows, scaling, Settings.load())
    digests = FIRST.training_digests | {text_digest(row["text"]) for row in rows + scaling}
    profile = work / "default"
    shutil.rmtree(profile, ignore_errors=True)
    Profile("default", spec, training_digests=digests).save(profile)
    # Without their authors: accounts are calibrated next, on whole accounts.
    columns = [{name: row[name] for name in ("text", "label", "language")} for row in calibration]
    file = write_rows(work / "calibration.jsonl", columns)
    telescope("calibrate", file, "--fpr=0.01", "--limit=0", "--profile", profile, "--out", profile)
    accounts.fit(data, profile, posts=8, most_people=40, crop=200)

    shutil.copy(BUILT_IN / "default" / MODEL_CARD, profile)
    shutil.rmtree(BUILT_IN / "default")
    shutil.copytree(profile, BUILT_IN / "default")


if __name__ == "__main__":
    typer.run(main)
