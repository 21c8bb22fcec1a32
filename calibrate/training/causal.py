"""Tunes a causal model to predict some texts."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import AutoModelForCausalLM

from calibrate.training.loop import Schedule, optimise
from calibrate.training.run import CHECKPOINT_FILE, AdapterShape, TrainingRun
from telescope.errors import UserError
from telescope.models.batch import TokenBatch
from telescope.models.loading import load_model, loading, pinned
from telescope.models.tokenizer import load_tokenizer
from telescope.profiles.fingerprint import model_digest
from telescope.profiles.spec import ModelSpec
from telescope.scoring.batching import plan_batches

_IGNORED = -100


@dataclass(frozen=True)
class CausalTuning:
    shape: AdapterShape
    steps: int
    texts_per_step: int
    learning_rate: float
    max_tokens: int


def tune_causal(
    name: str, base: ModelSpec, texts: Sequence[str], tuning: CausalTuning, run: TrainingRun
) -> ModelSpec:
    """`base` with its new adapter."""

    base = pinned(base)

    def make(folder: Path) -> None:
        tokenizer = load_tokenizer(base)
        encoded = (tuple(tokenizer.encode(text).ids[: tuning.max_tokens]) for text in texts)
        sequences = [ids for ids in encoded if len(ids) > 1]
        if not sequences:
            raise UserError(f"No text for {name} has two tokens. Check --text-column.")
        order: list[int] = []
        shuffler = random.Random(run.seed)
        while len(order) < tuning.steps * tuning.texts_per_step:
            order += shuffler.sample(range(len(sequences)), len(sequences))
        with loading(base.model):
            model = load_model(AutoModelForCausalLM, base, dtype=run.runtime.dtype)
            model = run.adapted(model, tuning.shape).train(tuning.shape.dropout > 0)

        def losses(step: int) -> Iterator[Tensor]:
            start = step * tuning.texts_per_step
            chosen = [sequences[at] for at in order[start : start + tuning.texts_per_step]]
            predictions = sum(len(ids) - 1 for ids in chosen)
            for piece in plan_batches([len(ids) for ids in chosen], run.limits):
                batch = TokenBatch.of([chosen[at] for at in piece], run.runtime.device)
                with run.mixed_precision():
                    output = model(
                        input_ids=batch.padded, attention_mask=batch.mask.long(), use_cache=False
                    )
                targets = batch.padded.masked_fill(~batch.mask, _IGNORED).roll(-1, dims=1)
                targets[:, -1] = _IGNORED
                logits = output.logits.float().flatten(0, 1)
                yield cross_entropy(logits, targets.flatten(), reduction="sum") / predictions

        adapter = [each for each in model.parameters() if each.requires_grad]
        groups, schedule = [(adapter, tuning.learning_rate)], Schedule(tuning.steps, run.seed)
        optimise(name, groups, losses, schedule, folder / CHECKPOINT_FILE)
        model.save_pretrained(folder, save_embedding_layers=False)

    folder = run.once(["causal", model_digest(base), list(texts), asdict(tuning)], make)
    return base.model_copy(update={"adapter": str(folder)})
