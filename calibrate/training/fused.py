"""The fused recipe, which makes `default`: a tuned encoder, n-grams and a pair, with a cascade."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from calibrate.data.examples import Example
from calibrate.data.scoring import CachedScoring
from calibrate.training.background import Background
from calibrate.training.combiner import ENCODER, NGRAMS, PAIR, fit_combiner
from calibrate.training.distilling import EARLY, distil
from calibrate.training.encoder import EncoderTuning, Pass, tune_encoder
from calibrate.training.excerpts import CLEANING, Excerpt, balancing_weights, excerpts_of
from calibrate.training.mining import hardest_humans
from calibrate.training.ngrams import fit_ngrams
from calibrate.training.pair import SEGMENT_TOKENS, PairOptions, contrast_pair
from calibrate.training.probes import Array, classifier_as_probe, fit_probe, logits
from calibrate.training.run import TrainingRun
from calibrate.training.training_set import MIN_ROWS, by_language, drawn, hold_out
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.models.batch_model import Floats
from telescope.models.loading import load_config, pinned
from telescope.profiles.adapter import CLASSIFIER_FILE
from telescope.profiles.fingerprint import model_digest
from telescope.profiles.profile import Profile
from telescope.profiles.spec import (
    CombinerSpec,
    EncoderSpec,
    ModelSpec,
    PartSpec,
    ProfileSpec,
    ScorerSpec,
)
from telescope.profiles.weights import Weights
from telescope.scoring.parts import LOGIT
from telescope.scoring.parts.probe import ProbePart
from telescope.settings import Settings

XLM_ROBERTA = ModelSpec(
    model="FacebookAI/xlm-roberta-base", revision="e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
)

_SEGMENTS = 16
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 1200
_TUNING = EncoderTuning(layers=12, top_layers=8, rank=96)
_EARLY_LAYERS = 4
_FIRST_RATE, _LATER_RATE = 6e-5, 5e-5
_MINED_SHARE = 0.03  # of a later pass
_MINED_FILE = "rows.json"
_PROBE_TEXTS = 3000


@dataclass(frozen=True)
class FusedRecipe:
    base: ModelSpec
    encoder: ModelSpec = XLM_ROBERTA
    pair: PairOptions = field(default_factory=PairOptions)
    ngrams: bool = True
    vary: bool = True


class Draw(NamedTuple):
    """One pass of the encoder reads so many excerpts of these rows."""

    rows: Sequence[Example]
    excerpts: int


@dataclass(frozen=True)
class Plan:
    """The combiner and the cascade are fitted on the `held` rows, which no part learns from."""

    passes: Sequence[Draw]
    held: Sequence[Example]

    @property
    def languages(self) -> list[str]:
        return sorted({row.language or "" for row in self.passes[-1].rows})


def plan_for(
    examples: Sequence[Example], encoder_texts: int | None, held_out: int | None, seed: int
) -> Plan:
    """Two passes over the same rows, the second half as long."""
    rows = [row for own in by_language(examples, ["human", "machine"]).values() for row in own]
    training, held = hold_out(rows, _HELD_OUT_SHARE, held_out or _MOST_HELD_OUT, seed)
    second = max(1, encoder_texts // 3 if encoder_texts else len(training) // 2)
    first = encoder_texts - second if encoder_texts else len(training)
    return Plan([Draw(training, first), Draw(training, second)], held)


def train_fused(plan: Plan, recipe: FusedRecipe, settings: Settings, seed: int) -> ProfileSpec:
    _check_held(excerpts_of(plan.held, recipe.vary, seed))
    return _Training(plan, recipe, settings, seed).profile()


def _check_held(held: Sequence[Excerpt]) -> None:
    humans = sum(each.is_human for each in held)
    if min(humans, len(held) - humans) < MIN_ROWS // 2:
        raise UserError(
            "The rows fall in too few groups to keep some from training, for the combiner. Give"
            " more data, or a finer --group-column."
        )


class _Training:
    def __init__(self, plan: Plan, recipe: FusedRecipe, settings: Settings, seed: int) -> None:
        self._plan, self._recipe, self._settings, self._seed = plan, recipe, settings, seed
        self._run = TrainingRun.from_settings(settings, seed)
        self._depth = min(_TUNING.layers, load_config(recipe.encoder).num_hidden_layers)
        pair = contrast_pair(recipe.base, plan.passes[0].rows, recipe.pair, recipe.vary, self._run)
        self._pair = PartSpec(kind="pair", version=2, name=PAIR, **dict(pair))

    def profile(self) -> ProfileSpec:
        passes = self._passes()
        encoder = self._tuned(passes)
        parts = [self._pair, self._probe(encoder)]
        if self._recipe.ngrams:
            ngrams = fit_ngrams([each for own in passes for each in own.excerpts])
            parts.append(PartSpec(kind=NGRAMS, weights=self._run.stored(ngrams.arrays())))
        return self._combined(parts, encoder)

    def _passes(self) -> list[Pass]:
        """A later pass also reads the human texts that the earlier ones found hardest."""
        passes: list[Pass] = []
        earlier: list[Example] = []
        for number, draw in enumerate(self._plan.passes):
            mined = self._mined(draw, passes) if passes else []
            rows = drawn(draw.rows, draw.excerpts - len(mined), self._seed + number, earlier)
            excerpts = excerpts_of(rows, self._recipe.vary, self._seed + number) + mined
            passes.append(Pass(excerpts, _LATER_RATE if passes else _FIRST_RATE))
            earlier += rows
        return passes

    def _mined(self, draw: Draw, earlier: Sequence[Pass]) -> list[Excerpt]:
        if not (count := round(_MINED_SHARE * draw.excerpts)):
            return []
        humans = [row for row in draw.rows if row.label == "human"]

        def excerpts(row: int) -> list[Excerpt]:
            return excerpts_of([humans[row]], self._recipe.vary, self._seed - 1)

        def mine(folder: Path) -> None:
            rows = {each: row for row in range(len(humans)) for each in excerpts(row)}
            ngrams = fit_ngrams(earlier[-1].excerpts)
            found = hardest_humans(list(rows), count, ngrams, partial(self._logits, earlier))
            (folder / _MINED_FILE).write_text(json.dumps([rows[each] for each in found]))

        learned = [model_digest(pinned(self._recipe.encoder)), [own.excerpts for own in earlier]]
        folder = self._run.once(["mined", learned, [row.text for row in humans], count], mine)
        mined = json.loads((folder / _MINED_FILE).read_bytes())
        return [each for row in mined for each in excerpts(row)]

    def _tuned(self, passes: Sequence[Pass]) -> EncoderSpec:
        tuning = EncoderTuning(self._depth, _TUNING.top_layers, _TUNING.rank)
        return tune_encoder(self._recipe.encoder, passes, tuning, self._run)

    def _probe(self, encoder: EncoderSpec) -> PartSpec:
        """It gives two logits, and its file also describes human text, for `adapt`."""
        rows = self._plan.passes[-1].rows
        rows = drawn(rows, min(_PROBE_TEXTS, len(rows)), self._seed - 2)
        excerpts = excerpts_of(rows, self._recipe.vary, self._seed - 2)
        states = self._states(encoder, [each.text for each in excerpts])
        is_human = [each.is_human for each in excerpts]
        probe = fit_probe(states, is_human, balancing_weights(excerpts))
        kinds = [each.source or each.language for each in excerpts if each.is_human]
        background = Background.fit(states[is_human], kinds, probe)
        probes = np.array([_classifier(encoder, states), probe])
        weights = self._run.stored({ENCODER: probes, **background.arrays()})
        return PartSpec(kind="probe", name=ENCODER, encoder=encoder, weights=weights)

    def _combined(self, parts: list[PartSpec], encoder: EncoderSpec) -> ProfileSpec:
        held = excerpts_of(self._plan.held, vary=False, seed=self._seed)
        found = self._scoring(parts).numbers([each.text for each in held])
        held = [each for each in held if all(found[each.text].values())]
        _check_held(held)
        numbers = [{name: own or {} for name, own in found[e.text].items()} for e in held]
        whole = fit_combiner(held, numbers, self._plan.languages)
        auroc = roc_auc_score([each.is_human for each in held], whole.scores)
        note(f"AUROC on the {len(held):,} texts that were kept from training: {auroc:.3f}.")

        layers = max(1, self._depth * _EARLY_LAYERS // _TUNING.layers)
        states = self._states(encoder, [each.text for each in held])[:, :layers]
        ngrams = np.array([n[NGRAMS][LOGIT] for n in numbers]) if self._recipe.ngrams else None
        tier = distil(states, ngrams, [each.source for each in held], whole)
        early = PartSpec(
            kind="probe",
            name=EARLY,
            encoder=encoder.model_copy(update={"layers": layers}),
            weights=self._run.stored({EARLY: tier.probe}),
        )
        weights = self._run.stored(whole.arrays | tier.arrays)
        return self._spec([*parts, early], CombinerSpec(kind="minimum", weights=weights))

    def _logits(self, passes: Sequence[Pass], texts: Sequence[str]) -> Array:
        encoder = self._tuned(passes)
        states = self._states(encoder, texts)
        return logits(_classifier(encoder, states), states)

    def _states(self, encoder: EncoderSpec, texts: Sequence[str]) -> Floats:
        scoring = self._scoring([self._pair, PartSpec(kind="probe", encoder=encoder)])
        probe = scoring.pipeline.scorers[0].parts["probe"]
        assert isinstance(probe, ProbePart)
        return np.array(scoring.states(probe, texts))

    def _scoring(self, parts: list[PartSpec]) -> CachedScoring:
        spec = self._spec(parts, CombinerSpec())
        return CachedScoring(Profile("the new parts", spec), self._settings)

    def _spec(self, parts: list[PartSpec], combiner: CombinerSpec) -> ProfileSpec:
        return ProfileSpec(
            format=2,
            cleaning=CLEANING,
            max_tokens=SEGMENT_TOKENS,
            max_windows=_SEGMENTS if combiner.weights else 1,
            scorers=[ScorerSpec(languages=self._plan.languages, parts=parts, combiner=combiner)],
        )


def _classifier(encoder: EncoderSpec, states: Floats) -> Array:
    return classifier_as_probe(Weights(f"{encoder.adapter}/{CLASSIFIER_FILE}"), states)
