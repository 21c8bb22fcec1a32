"""Tunes an encoder's top layers, whole, to tell human text from generated."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from calibrate.training.excerpts import Excerpt, balancing_weights
from calibrate.training.loop import Schedule, optimise
from calibrate.training.low_rank import save_as_lora
from calibrate.training.masking import masker
from calibrate.training.noise import noisy_copy
from calibrate.training.run import CHECKPOINT_FILE, TrainingRun, layer_number, top_linear_layers
from telescope.models.any_encoder import load_encoder
from telescope.models.batch import TokenBatch
from telescope.models.batch_model import TokenIds
from telescope.models.loading import loading, pinned
from telescope.profiles.fingerprint import model_digest
from telescope.profiles.spec import EncoderSpec, ModelSpec
from telescope.scoring.batching import plan_batches
from telescope.text.capitals import unshouted

_CHANGES_FILE = "changes.safetensors"
_TEXTS_PER_STEP = 32
_STEPS_SORTED_TOGETHER = 40
_CLASSIFIER_RATE = 1e-3
_SMOOTHING = 0.05  # a classifier that may be certain learns its sources by heart
_COPIED_SHARE = 0.25  # of the excerpts come with a noisy copy, which must get the same logit
_COPY_WEIGHT = 0.5


@dataclass(frozen=True)
class EncoderTuning:
    layers: int
    top_layers: int  # those that change
    kept_layers: int  # the lowest. Those above them only serve the tuning.
    rank: int  # of the adapter that stands for the change
    learning_rate: float = 6e-5


Reading = Sequence[Excerpt]


def tune_encoder(
    base: ModelSpec, readings: Sequence[Reading], tuning: EncoderTuning, run: TrainingRun
) -> EncoderSpec:
    """Each reading starts from `base`, and is cached by itself. Their changes are averaged."""
    base = pinned(base)
    ends = [_after_reading(base, each, tuning, run) for each in readings]

    def compress(folder: Path) -> None:
        found = [load_file(end / _CHANGES_FILE) for end in ends]
        kept = [name for name in found[0] if layer_number(name) in range(tuning.kept_layers)]
        means = {name: torch.stack([each[name] for each in found]).mean(0) for name in kept}
        save_as_lora(means, tuning.rank, folder)

    job = ["low rank", [end.name for end in ends], tuning.kept_layers, tuning.rank]
    return EncoderSpec(
        model=base.model,
        revision=base.revision,
        adapter=str(run.once(job, compress)),
        layers=tuning.kept_layers,
        states="int8",
    )


def _after_reading(
    base: ModelSpec, excerpts: Reading, tuning: EncoderTuning, run: TrainingRun
) -> Path:
    """The folder that holds how each weight now differs from `base`."""

    def make(folder: Path) -> None:
        with loading(base.model):
            # On a CPU, the fused attention's backward pass is several times slower.
            model, tokenizer = load_encoder(
                base, tuning.layers, dtype=torch.float32, attn_implementation="eager"
            )
        model.to(run.runtime.device).eval().requires_grad_(False)
        weights = {
            layer: model.get_submodule(layer).weight
            for layer in top_linear_layers(model, tuning.top_layers)
        }
        original = {layer: weight.detach().clone() for layer, weight in weights.items()}
        torch.manual_seed(run.seed)
        classifier = nn.Linear(model.config.hidden_size, 1).to(run.runtime.device)

        def tokenise(text: str) -> TokenIds:
            return tuple(tokenizer.encode(unshouted(text)).ids)

        texts = [_versions(each.text) for each in excerpts]
        versions = [list(map(tokenise, each)) for each in texts]
        masked = masker(tokenizer, (each[0] for each in versions), run.seed)
        versions = [list(map(masked, each)) for each in versions]
        loss = _Loss(model, classifier, excerpts, versions, run)
        groups = [
            ([weight.requires_grad_() for weight in weights.values()], tuning.learning_rate),
            (list(classifier.parameters()), _CLASSIFIER_RATE),
        ]
        schedule = Schedule(len(loss.steps), run.seed)
        optimise("the encoder", groups, loss.of_step, schedule, folder / CHECKPOINT_FILE)
        changes = {layer: weight.detach() - original[layer] for layer, weight in weights.items()}
        save_file(changes, folder / _CHANGES_FILE)

    shape = [tuning.layers, tuning.top_layers, tuning.learning_rate, _COPIED_SHARE]
    return run.once(["masked encoder", model_digest(base), shape, list(excerpts)], make)


def _versions(text: str) -> list[str]:
    chance = random.Random(text)
    return [text, noisy_copy(text, chance)] if chance.random() < _COPIED_SHARE else [text]


class _Loss:
    def __init__(
        self,
        model: Any,
        classifier: nn.Module,
        excerpts: Sequence[Excerpt],
        versions: Sequence[Sequence[TokenIds]],
        run: TrainingRun,
    ) -> None:
        self._model, self._classifier, self._versions, self._run = model, classifier, versions, run
        self._lengths = [max(map(len, each)) for each in versions]
        self.steps = _steps(self._lengths, run.seed)
        targets = [1 - _SMOOTHING if each.is_human else _SMOOTHING for each in excerpts]
        self._targets = torch.tensor(targets, device=run.runtime.device)
        self._weights = torch.tensor(balancing_weights(excerpts), device=run.runtime.device)

    def of_step(self, step: int) -> Iterator[Tensor]:
        rows = self.steps[step]
        for batch in plan_batches([self._lengths[row] for row in rows], self._run.limits):
            yield self._of([rows[at] for at in batch]) / _TEXTS_PER_STEP

    def _of(self, rows: list[int]) -> Tensor:
        copied = [at for at, row in enumerate(rows) if len(self._versions[row]) > 1]
        sequences = [self._versions[row][0] for row in rows]
        sequences += [self._versions[rows[at]][1] for at in copied]
        with self._run.mixed_precision():
            states = mean_states(self._model, sequences, self._run.runtime.device)
        logits, of_copies = self._classifier(states)[:, 0].split([len(rows), len(copied)])
        labelled = binary_cross_entropy_with_logits(
            logits, self._targets[rows], self._weights[rows], reduction="sum"
        )
        alike = smooth_l1_loss(of_copies, logits[copied].detach(), reduction="sum")
        return labelled + _COPY_WEIGHT * alike


def mean_states(model: Any, batch: Sequence[TokenIds], device: torch.device) -> Tensor:
    """Of the last layer: [texts, width], in float32."""
    tokens = TokenBatch.of(batch, device, model.config.pad_token_id or 0)
    output = model(input_ids=tokens.padded, attention_mask=tokens.mask.long())
    states: Tensor = output.last_hidden_state.float() * tokens.mask[..., None]
    return states.sum(1) / tokens.mask.sum(1, keepdim=True)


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
