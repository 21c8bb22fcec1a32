"""Tunes a contrast pair: the observer on human text, and the performer on generated text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from calibrate.data.examples import Example
from calibrate.training.causal import CausalTuning, tune_causal
from calibrate.training.excerpts import excerpts_of
from calibrate.training.run import AdapterShape, TrainingRun
from calibrate.training.training_set import drawn
from telescope.models.causal.packed_llama import can_pack
from telescope.models.loading import load_config
from telescope.models.lora import Lora
from telescope.profiles.spec import ModelSpec, PairSpec

SEGMENT_TOKENS = 192


@dataclass(frozen=True)
class PairOptions:
    """Those of each causal adapter. None is the recipe's usual value."""

    steps: int | None = None
    texts_per_step: int | None = None
    rank: int | None = None
    top_layers: int | None = None
    learning_rate: float | None = None


def contrast_pair(
    base: ModelSpec, rows: Sequence[Example], options: PairOptions, vary: bool, run: TrainingRun
) -> PairSpec:
    """Only the top layers differ, so that the rest runs once for both."""
    rank, texts_per_step = options.rank or 16, options.texts_per_step or 8
    config = load_config(base)
    top_layers = options.top_layers or max(1, config.num_hidden_layers // 10)
    fewest = min(sum(row.label == label for row in rows) for label in ("human", "machine"))
    tuning = CausalTuning(
        AdapterShape(rank, alpha=2 * rank, top_layers=top_layers),
        options.steps or min(100, math.ceil(fewest / texts_per_step)),
        texts_per_step,
        options.learning_rate or 1e-3,
        SEGMENT_TOKENS,
    )

    def tuned(role: str, label: str) -> ModelSpec:
        own = [row for row in rows if row.label == label]
        own = drawn(own, tuning.steps * texts_per_step, run.seed)
        texts = [excerpt.text for excerpt in excerpts_of(own, vary, run.seed)]
        return tune_causal(role, base, texts, tuning, run)

    observer, performer = tuned("the observer", "human"), tuned("the performer", "machine")
    packs = can_pack(config, [Lora.read(observer.adapter)])
    return PairSpec(observer=observer, performer=performer, products="int8" if packs else None)
