"""The fused recipe, which makes `default`: a tuned encoder, n-grams and a pair, with a cascade."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from sklearn.metrics import roc_auc_score

from calibrate.data.examples import Example
from calibrate.data.scoring import CachedScoring
from calibrate.training.background import Background
from calibrate.training.combiner import ENCODER, NGRAMS, PAIR, Combination, fit_combiner
from calibrate.training.distilling import TESTS_SLACK, TIER_LAYERS, Teacher
from calibrate.training.encoder import EncoderTuning, tune_encoder
from calibrate.training.excerpts import CLEANING, Excerpt, balancing_weights, excerpts_of
from calibrate.training.ngrams import ngram_excerpts, ngrams_part
from calibrate.training.noise import noisy_copy
from calibrate.training.pair import SEGMENT_TOKENS, PairOptions, contrast_pair
from calibrate.training.probes import fit_probe
from calibrate.training.run import TrainingRun
from calibrate.training.training_set import MIN_ROWS, by_language, drawn, hold_out
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.models.batch_model import Floats
from telescope.models.loading import load_config
from telescope.profiles.profile import Profile
from telescope.profiles.spec import (
    CombinerSpec,
    EncoderSpec,
    ModelSpec,
    PartSpec,
    ProfileSpec,
    ScorerSpec,
)
from telescope.scoring.parts import LOGIT, Numbers
from telescope.scoring.parts.probe import ProbePart
from telescope.settings import Settings

XLM_ROBERTA = ModelSpec(
    model="FacebookAI/xlm-roberta-base", revision="e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
)

_SEGMENTS = 16
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 1200
_EXCERPTS_A_ROW = 1.5
# The last two layers learn the sources themselves. Without them, more is found in new ones.
_TUNING = EncoderTuning(layers=12, top_layers=8, kept_layers=10, rank=96)
_PROBE_TEXTS, _TEXTS_A_COPY = 4500, 3


@dataclass(frozen=True)
class FusedRecipe:
    base: ModelSpec
    encoder: ModelSpec = XLM_ROBERTA
    pair: PairOptions = field(default_factory=PairOptions)
    ngrams: bool = True
    vary: bool = True
    tuned: EncoderSpec | None = None  # takes the place of tuning `encoder`


@dataclass(frozen=True)
class Plan:
    """The combiner is fitted on the `held` rows, which no part learns from."""

    rows: Sequence[Example]
    held: Sequence[Example]
    excerpts: int  # that the encoder takes from `rows`, in each reading
    readings: int = 1
    unlabelled: Sequence[Example] = ()  # more for the cascade, which decides no score

    @property
    def languages(self) -> list[str]:
        return sorted({row.language or "" for row in self.rows})


def plan_for(
    examples: Sequence[Example], encoder_texts: int | None, held_out: int | None, seed: int
) -> Plan:
    rows = [row for own in by_language(examples, ["human", "machine"]).values() for row in own]
    training, held = hold_out(rows, _HELD_OUT_SHARE, held_out or _MOST_HELD_OUT, seed)
    return Plan(training, held, encoder_texts or round(_EXCERPTS_A_ROW * len(training)))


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
        pair = contrast_pair(recipe.base, plan.rows, recipe.pair, recipe.vary, self._run)
        self._pair = PartSpec(kind="pair", version=2, name=PAIR, **dict(pair))

    def profile(self) -> ProfileSpec:
        encoder = self._recipe.tuned or self._tuned()
        parts = [self._pair, self._probe(encoder)]
        if self._recipe.ngrams:
            excerpts = ngram_excerpts(self._plan.rows, self._recipe.vary, self._seed)
            parts.append(ngrams_part(excerpts, self._run))
        return self._with_cascade(parts, encoder, self._combination(parts))

    def _tuned(self) -> EncoderSpec:
        base, seeds = self._recipe.encoder, range(self._seed, self._seed + self._plan.readings)
        depth = min(_TUNING.layers, load_config(base).num_hidden_layers)
        kept = math.ceil(depth * _TUNING.kept_layers / _TUNING.layers)
        readings = [self._excerpts(self._plan.excerpts, seed) for seed in seeds]
        tuning = replace(_TUNING, layers=depth, kept_layers=kept)
        return tune_encoder(base, readings, tuning, self._run)

    def _excerpts(self, count: int, seed: int) -> list[Excerpt]:
        return excerpts_of(drawn(self._plan.rows, count, seed), self._recipe.vary, seed)

    @cached_property
    def _probe_excerpts(self) -> list[Excerpt]:
        return self._excerpts(min(_PROBE_TEXTS, len(self._plan.rows)), self._seed - 2)

    def _probe(self, encoder: EncoderSpec) -> PartSpec:
        """Its file also describes human text, for `adapt`."""
        excerpts = self._probe_excerpts
        texts = [each.text for each in excerpts]
        copies = [noisy_copy(text, random.Random(text)) for text in texts[::_TEXTS_A_COPY]]
        states, noisy = np.split(self._states(encoder, texts + copies), [len(texts)])
        is_human = [each.is_human for each in excerpts]
        shifts = noisy - states[::_TEXTS_A_COPY]
        probe = fit_probe(states, is_human, balancing_weights(excerpts), shifts)
        kinds = [each.source or each.language for each in excerpts if each.is_human]
        background = Background.fit(states[is_human], kinds, probe)
        weights = self._run.stored({ENCODER: probe, **background.arrays()})
        return PartSpec(kind="probe", name=ENCODER, encoder=encoder, weights=weights)

    def _combination(self, parts: list[PartSpec]) -> Combination:
        held = excerpts_of(self._plan.held, vary=False, seed=self._seed)
        held, numbers = self._numbers(parts, held, with_pair=True)
        _check_held(held)
        whole = fit_combiner(held, numbers, self._plan.languages)
        auroc = roc_auc_score([each.is_human for each in held], whole.scores)
        note(f"AUROC on the {len(held):,} texts that were kept from training: {auroc:.3f}.")
        return whole

    def _with_cascade(
        self, parts: list[PartSpec], encoder: EncoderSpec, whole: Combination
    ) -> ProfileSpec:
        rows = [*self._plan.held, *self._plan.unlabelled]
        excerpts = self._probe_excerpts + excerpts_of(rows, vary=False, seed=self._seed)
        excerpts, numbers = self._numbers(parts, excerpts, with_pair=False)
        teacher = Teacher(
            excerpts,
            np.array([whole.style(e.language, n) for e, n in zip(excerpts, numbers, strict=True)]),
            np.array([n[NGRAMS][LOGIT] for n in numbers]) if self._recipe.ngrams else None,
            self._plan.languages,
        )
        states = self._states(encoder, [each.text for each in excerpts])
        arrays, tiers = whole.arrays | {"slack/tests": np.array([TESTS_SLACK])}, []
        fewest = 0 if self._recipe.ngrams else 1
        for name, usual in TIER_LAYERS.items():
            layers = max(encoder.layers * usual // _TUNING.kept_layers, fewest)
            tier = teacher.distil(name, states[:, :layers])
            arrays |= tier.arrays
            if tier.probe is not None:
                lowest = encoder.model_copy(update={"layers": layers})
                weights = self._run.stored({name: tier.probe})
                tiers.append(PartSpec(kind="probe", name=name, encoder=lowest, weights=weights))
        combiner = CombinerSpec(kind="minimum", weights=self._run.stored(arrays))
        return self._spec(parts + tiers, combiner)

    def _numbers(
        self, parts: list[PartSpec], excerpts: Sequence[Excerpt], with_pair: bool
    ) -> tuple[list[Excerpt], list[dict[str, Numbers]]]:
        """The excerpts that every part could read, and each part's numbers for them."""
        names = [part.name or part.kind for part in parts if with_pair or not part.pair]
        found = self._scoring(parts).numbers(names, [each.text for each in excerpts])
        read = [each for each in excerpts if all(found[each.text].values())]
        return read, [{name: own or {} for name, own in found[e.text].items()} for e in read]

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
