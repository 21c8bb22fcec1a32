"""The optimisation loop of every model: it shows progress, and resumes where it stopped."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from telescope.cli.terminal import note, progress
from telescope.errors import UserError
from telescope.models.runtime import out_of_memory_as_memory_error

CHECKPOINT_SECONDS = 30.0
_QUICK_SAVE_SECONDS = 0.2  # a checkpoint that takes longer is saved less often
_WARM_UP_SHARE = 0.1
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


@dataclass(frozen=True)
class Schedule:
    steps: int
    seed: int

    def share(self, step: int) -> float:
        """Of the peak learning rate."""
        rising = (step + 1) / math.ceil(_WARM_UP_SHARE * self.steps)
        return min(rising, 1 - step / self.steps)


def optimise(
    name: str,
    groups: Sequence[tuple[list[nn.Parameter], float]],
    losses: Callable[[int], Iterator[Tensor]],
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    """`groups` are parameters with their peak learning rate.

    `losses(step)` yields the step's loss in pieces that each fit in memory.
    """
    parameters = [each for own, _ in groups for each in own]
    optimiser = torch.optim.AdamW(
        [{"params": own} for own, _ in groups], betas=(0.9, 0.98), weight_decay=0.0, fused=True
    )
    first = _restore(checkpoint, parameters, optimiser) if checkpoint.exists() else 0
    note(f"Training {name}: {'resuming at ' if first else ''}step {first + 1} of {schedule.steps}.")
    next_save = time.monotonic() + CHECKPOINT_SECONDS
    with progress("Training", schedule.steps - first, resumable=True) as bar:
        for step in range(first, schedule.steps):
            torch.manual_seed(schedule.seed + step)  # so that dropout is the same after a resume
            for group, (_, peak) in zip(optimiser.param_groups, groups, strict=True):
                group["lr"] = peak * schedule.share(step)
            loss = _step(optimiser, parameters, losses(step))
            bar.update(step + 1 - first, f"Training, loss {loss:.3f}")
            if (now := time.monotonic()) >= next_save:
                _save(checkpoint, parameters, optimiser, step + 1)
                taken = time.monotonic() - now
                next_save = now + CHECKPOINT_SECONDS * (1 + taken / _QUICK_SAVE_SECONDS)


def _step(
    optimiser: torch.optim.Optimizer, parameters: list[nn.Parameter], losses: Iterator[Tensor]
) -> float:
    optimiser.zero_grad()
    total = 0.0
    try:
        with out_of_memory_as_memory_error():
            for loss in losses:
                loss.backward()
                total += loss.item()
    except MemoryError:
        raise UserError(
            "Training does not fit in memory. Lower TELESCOPE_BATCH_TOKENS, or use a smaller model."
        ) from None
    if not math.isfinite(total):
        raise UserError("The training loss is not finite. Lower --learning-rate.")
    nn.utils.clip_grad_norm_(parameters, 1.0)
    optimiser.step()
    return total


def _save(
    file: Path, parameters: list[nn.Parameter], optimiser: torch.optim.Optimizer, done: int
) -> None:
    tensors = {"done": torch.tensor(done)}
    for index, parameter in enumerate(parameters):
        tensors[f"{index}"] = parameter.detach()
        tensors |= {f"{index}.{name}": value for name, value in optimiser.state[parameter].items()}
    partial = file.with_suffix(".partial")
    save_file(tensors, partial)
    partial.replace(file)


def _restore(file: Path, parameters: list[nn.Parameter], optimiser: torch.optim.Optimizer) -> int:
    tensors = load_file(file)
    state = {}
    for index, parameter in enumerate(parameters):
        parameter.data.copy_(tensors[f"{index}"])
        if f"{index}.step" in tensors:
            state[index] = {name: tensors[f"{index}.{name}"].clone() for name in _MOMENTS}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(tensors["done"])
