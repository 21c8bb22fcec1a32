"""The fused recipe: a contrast pair, an encoder and n-grams, under one small head."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from calibrate.data.examples import Example
from calibrate.data.scoring import CachedScoring
from calibrate.training.causal import CausalTuning, tune_causal
from calibrate.training.encoder import EncoderTuning, tune_encoder
from calibrate.training.excerpts import Edit, Excerpt, crop, opening, vary
from calibrate.training.head import FOLDS, STATISTICS, fit_linear
from calibrate.training.ngrams import fit_ngrams
from calibrate.training.run import AdapterShape, TrainingRun
from calibrate.training.training_set import by_language, group_of, hold_out
from telescope.errors import UserError
from telescope.models.loading import load_config
from telescope.profiles.profile import Profile
from telescope.profiles.spec import (
    CombinerSpec,
    ModelSpec,
    PairSpec,
    PartSpec,
    ProfileSpec,
    ScorerSpec,
)
from telescope.settings import Settings
from telescope.text.cleaning import Cleaning, clean

XLM_ROBERTA = ModelSpec(
    model="FacebookAI/xlm-roberta-base", revision="e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
)

CLEANING: Cleaning = "standard-2"

_SEGMENT_TOKENS, _SEGMENTS = 192, 16
_MAX_CHARACTERS = 10_000
_HELD_OUT_SHARE = 0.2
_ENCODER_LAYERS, _ADAPTED_LAYERS = 8, 6
_NGRAM_PASSES = 3


@dataclass(frozen=True)
class FusedRecipe:
    """`steps` and the next four are those of each side of the pair. None is the usual value."""

    steps: int | None = None
    texts_per_step: int | None = None
    rank: int | None = None
    top_layers: int | None = None
    learning_rate: float | None = None
    held_out: int | None = None
    encoder: ModelSpec = XLM_ROBERTA
    encoder_texts: int | None = None
    ngrams: bool = True
    vary: bool = True


def train_fused(
    examples: Sequence[Example], base: ModelSpec, recipe: FusedRecipe, settings: Settings, seed: int
) -> ProfileSpec:
    run = TrainingRun.from_settings(settings, seed)
    languages = by_language(examples, ["human", "machine"])
    rows = [row for own in languages.values() for row in own]
    training, held = hold_out(rows, _HELD_OUT_SHARE, recipe.held_out or 1200, seed)
    if any(
        len({group_of(row) for row in held if row.label == label}) < FOLDS
        for label in ("human", "machine")
    ):
        raise UserError(
            "The rows fall in too few groups to keep some from training, for the head. Give more"
            " data, or a finer --group-column."
        )
    depth, encoder_depth = (load_config(each).num_hidden_layers for each in (base, recipe.encoder))

    edits = [crop, vary] if recipe.vary else [opening]
    excerpts = _excerpts(training, recipe.encoder_texts or len(training), edits, seed)
    shape = AdapterShape(rank=16, alpha=32, top_layers=_ADAPTED_LAYERS)
    tuning = EncoderTuning(min(_ENCODER_LAYERS, encoder_depth), shape, learning_rate=8e-4)
    encoder = tune_encoder(recipe.encoder, excerpts, tuning, run)
    pair = _contrast_pair(base, depth, training, edits, recipe, run)

    parts = [
        PartSpec(kind="pair", name=STATISTICS, observer=pair.observer, performer=pair.performer),
        PartSpec(kind="encoder", encoder=encoder),
    ]
    if recipe.ngrams:
        passes = _NGRAM_PASSES if recipe.vary else 1
        ngrams = fit_ngrams(_excerpts(training, passes * len(training), edits, seed))
        parts.append(PartSpec(kind="ngrams", weights=run.stored(ngrams.arrays())))

    scorer = ScorerSpec(languages=list(languages), parts=parts)
    spec = ProfileSpec(format=2, cleaning=CLEANING, max_tokens=_SEGMENT_TOKENS, scorers=[scorer])
    unseen = _excerpts(held, len(held), edits[:1], seed)
    scoring = CachedScoring(Profile("the new parts", spec), settings)
    found = scoring.numbers([excerpt.text for excerpt in unseen])
    usable = [excerpt for excerpt in dict.fromkeys(unseen) if all(found[excerpt.text].values())]
    numbers = [{name: own or {} for name, own in found[each.text].items()} for each in usable]
    weights = run.stored(fit_linear(usable, numbers, scorer.languages))
    scorer = scorer.model_copy(update={"combiner": CombinerSpec(kind="linear", weights=weights)})
    return spec.model_copy(update={"scorers": [scorer], "max_windows": _SEGMENTS})


def _contrast_pair(
    base: ModelSpec,
    depth: int,
    rows: Sequence[Example],
    edits: Sequence[Edit],
    recipe: FusedRecipe,
    run: TrainingRun,
) -> PairSpec:
    rank, texts_per_step = recipe.rank or 16, recipe.texts_per_step or 8
    top_layers = recipe.top_layers or max(1, depth // 5)
    fewest = min(sum(row.label == label for row in rows) for label in ("human", "machine"))
    tuning = CausalTuning(
        AdapterShape(rank, alpha=2 * rank, top_layers=top_layers),
        recipe.steps or min(100, math.ceil(fewest / texts_per_step)),
        texts_per_step,
        recipe.learning_rate or 1e-3,
        _SEGMENT_TOKENS,
    )

    def tuned(role: str, label: str) -> ModelSpec:
        own = [row for row in rows if row.label == label]
        excerpts = _excerpts(own, tuning.steps * texts_per_step, edits, run.seed)
        return tune_causal(role, base, [excerpt.text for excerpt in excerpts], tuning, run)

    return PairSpec(
        observer=tuned("the observer", "human"), performer=tuned("the performer", "machine")
    )


def _excerpts(
    rows: Sequence[Example], count: int, edits: Sequence[Edit], seed: int
) -> list[Excerpt]:
    """Of shuffled rows. A row that comes round again is cut another way."""
    chance = random.Random(seed)
    order = chance.sample(rows, len(rows))
    excerpts = []
    for index in range(count):
        row = order[index % len(order)]
        text = clean(row.text, CLEANING, _MAX_CHARACTERS).text
        for edit in edits:
            text = edit(text, chance)
        if text:
            excerpts.append(Excerpt(text, row.label == "human", row.language or "", group_of(row)))
    return excerpts
