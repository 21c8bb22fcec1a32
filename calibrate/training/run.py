"""A training run: its device, and a folder in the cache for each distinct job."""

import hashlib
import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from numpy.typing import NDArray
from peft import LoraConfig, get_peft_model
from torch import nn
from transformers.pytorch_utils import Conv1D

from telescope.errors import UserError
from telescope.models.runtime import Runtime
from telescope.profiles.fingerprint import digest
from telescope.profiles.weights import save_weights
from telescope.settings import BatchLimits, Settings

CHECKPOINT_FILE = "checkpoint.safetensors"

_WEIGHTS_FILE = "weights.safetensors"
_LAYER_NUMBER = re.compile(r"(?:^|\.)(\d+)\.")


@dataclass(frozen=True)
class AdapterShape:
    rank: int
    alpha: int
    dropout: float = 0.0
    top_layers: int | None = None  # None is all


@dataclass(frozen=True)
class TrainingRun:
    folder: Path
    runtime: Runtime
    limits: BatchLimits
    seed: int

    @classmethod
    def from_settings(cls, settings: Settings, seed: int) -> Self:
        runtime = Runtime.choose(settings.device, settings.dtype)
        if runtime.dtype == torch.float16:  # its gradients underflow
            runtime = Runtime(runtime.device, torch.float32)
        folder = settings.cache_dir.expanduser().resolve() / "training"
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(
                f"Cannot write to {folder}: {error.strerror}. Set TELESCOPE_CACHE_DIR."
            ) from None
        return cls(folder, runtime, settings.batch_limits, seed)

    @property
    def has_fast_bfloat16(self) -> bool:
        if self.runtime.is_cuda:
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        return self.runtime.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.runtime.device.type, torch.bfloat16, self.has_fast_bfloat16)

    def once(self, job: Any, make: Callable[[Path], None]) -> Path:
        """The folder that `make` fills. The same job finds its checkpoint, or its result."""
        finished = self.folder / digest([job, self.seed, str(self.runtime.dtype)])[:24]
        if not finished.exists():
            unfinished = finished.with_suffix(".unfinished")
            unfinished.mkdir(exist_ok=True)
            make(unfinished)
            (unfinished / CHECKPOINT_FILE).unlink(missing_ok=True)
            (unfinished / "README.md").unlink(missing_ok=True)  # peft's empty model card
            shutil.move(unfinished, finished)
        return finished

    def stored(self, arrays: Mapping[str, NDArray[Any]]) -> str:
        """The path of a file that holds them."""
        job = {name: hashlib.sha256(each.tobytes()).hexdigest() for name, each in arrays.items()}
        return self.fitted(job, lambda: arrays)

    def fitted(self, job: Any, fit: Callable[[], Mapping[str, NDArray[Any]]]) -> str:
        """The path of a file that holds what `fit` gave, the first time that the job ran."""
        folder = self.once(job, lambda folder: save_weights(fit(), folder / _WEIGHTS_FILE))
        return str(folder / _WEIGHTS_FILE)

    def adapted(self, model: Any, shape: AdapterShape) -> Any:
        """`model` on the device, with a new LoRA adapter on its linear layers."""
        targets = top_linear_layers(model, shape.top_layers)
        config = LoraConfig(
            r=shape.rank,
            lora_alpha=shape.alpha,
            lora_dropout=shape.dropout,
            target_modules="|".join(map(re.escape, targets)),
            fan_in_fan_out=isinstance(model.get_submodule(targets[0]), Conv1D),
        )
        torch.manual_seed(self.seed)
        return get_peft_model(model.to(self.runtime.device), config)


def layer_number(module: str) -> int | None:
    """From 0. None for a module outside the model's layers."""
    return int(found[1]) if (found := _LAYER_NUMBER.search(module)) else None


def top_linear_layers(model: nn.Module, count: int | None) -> list[str]:
    """The names of the linear layers in the model's last `count` layers, or in all."""
    layer_of = {
        name: number
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear | Conv1D) and (number := layer_number(name)) is not None
    }
    depth = max(layer_of.values()) + 1
    return [name for name, at in layer_of.items() if depth - at <= (count or depth)]
