"""Tunes a cut-down encoder to tell human text from generated."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from calibrate.training.excerpts import Excerpt, balancing_weights
from calibrate.training.loop import Schedule, optimise
from calibrate.training.run import CHECKPOINT_FILE, AdapterShape, TrainingRun, trainable
from telescope.models.any_encoder import load_encoder, mean_states
from telescope.models.loading import loading, pinned
from telescope.profiles.adapter import CLASSIFIER_FILE
from telescope.profiles.fingerprint import model_digest
from telescope.profiles.spec import EncoderSpec, ModelSpec
from telescope.scoring.batching import plan_batches

_TEXTS_PER_STEP = 16
_STEPS_SORTED_TOGETHER = 40
_STANDARDISING_STEPS = 12
_STATE_SCALE = 0.25  # of a standardised state, so that one rate suits adapter and classifier


@dataclass(frozen=True)
class EncoderTuning:
    layers: int
    shape: AdapterShape
    learning_rate: float


def tune_encoder(
    base: ModelSpec, excerpts: Sequence[Excerpt], tuning: EncoderTuning, run: TrainingRun
) -> EncoderSpec:
    """One pass over `excerpts`. If `base` has an adapter, its top layers are tuned further."""
    device = run.runtime.device

    base = pinned(base)

    def make(folder: Path) -> None:
        with loading(base.model):
            model, tokenizer = load_encoder(base, tuning.layers, dtype=run.runtime.dtype)
            model = _adapted(model, base, tuning, run).eval()
        sequences = [tuple(tokenizer.encode(excerpt.text).ids) for excerpt in excerpts]
        steps = _steps([len(ids) for ids in sequences], run.seed)
        humans = torch.tensor([float(excerpt.is_human) for excerpt in excerpts], device=device)
        weights = torch.tensor(balancing_weights(excerpts), device=device)

        def states(step: list[int]) -> Iterator[tuple[list[int], Tensor]]:
            for piece in plan_batches([len(sequences[at]) for at in step], run.limits):
                chosen = [step[at] for at in piece]
                yield chosen, mean_states(model, [sequences[at] for at in chosen], device)

        # A few dimensions of an encoder's states dwarf the rest, and differ little between texts.
        with torch.no_grad():
            first = [found for step in steps[:_STANDARDISING_STEPS] for _, found in states(step)]
            spread, centre = torch.std_mean(torch.cat(first), dim=0)
        scale = _STATE_SCALE / spread.clamp_min(0.1 * spread.median())
        classifier = nn.Linear(len(centre), 1, device=device)
        if base.adapter:
            stored = load_file(Path(base.adapter, CLASSIFIER_FILE), str(device))
            classifier.weight.data = stored["weight"] / scale
            classifier.bias.data = stored["bias"] + stored["weight"] @ centre

        def losses(step: int) -> Iterator[Tensor]:
            for chosen, found in states(steps[step]):
                logits = classifier((found - centre) * scale)[:, 0]
                loss = binary_cross_entropy_with_logits(
                    logits, humans[chosen], weights[chosen], reduction="sum"
                )
                yield loss / _TEXTS_PER_STEP

        schedule = Schedule(len(steps), tuning.learning_rate, run.seed)
        parameters = trainable(model, classifier)
        optimise("the encoder", parameters, losses, schedule, folder / CHECKPOINT_FILE)
        model.save_pretrained(folder, save_embedding_layers=False)
        weight = classifier.weight.detach() * scale
        bias = classifier.bias.detach() - weight @ centre
        save_file({"weight": weight, "bias": bias}, folder / CLASSIFIER_FILE)

    folder = run.once(["encoder", model_digest(base), list(excerpts), asdict(tuning)], make)
    return EncoderSpec(
        model=base.model, revision=base.revision, adapter=str(folder), layers=tuning.layers
    )


def _adapted(model: Any, base: ModelSpec, tuning: EncoderTuning, run: TrainingRun) -> Any:
    if not base.adapter:
        return run.adapted(model, tuning.shape)
    adapted = PeftModel.from_pretrained(
        model.to(run.runtime.device), base.adapter, is_trainable=True
    )
    model.encoder.layer[: -(tuning.shape.top_layers or tuning.layers)].requires_grad_(False)
    return adapted


def _steps(lengths: Sequence[int], seed: int) -> list[list[int]]:
    """Shuffled batches of texts of similar length."""
    shuffler = random.Random(seed)
    order = shuffler.sample(range(len(lengths)), len(lengths))
    pool_size = _TEXTS_PER_STEP * _STEPS_SORTED_TOGETHER
    steps = []
    for start in range(0, len(order), pool_size):
        pool = sorted(order[start : start + pool_size], key=lengths.__getitem__)
        steps += [pool[at : at + _TEXTS_PER_STEP] for at in range(0, len(pool), _TEXTS_PER_STEP)]
    return shuffler.sample(steps, len(steps))
