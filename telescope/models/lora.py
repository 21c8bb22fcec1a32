"""A LoRA adapter's factors: merged into a few weights, or added to a model's layers as it runs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import linear

from telescope.profiles.adapter import WEIGHTS_FILE, Adapter, factor_name


@dataclass(frozen=True)
class Lora:
    factors: dict[str, tuple[Tensor, Tensor]]  # down and up, by the name of a module
    scale: float

    @classmethod
    def read(cls, folder: str | None) -> "Lora":
        if folder is None:
            return NO_ADAPTER
        adapter = Adapter.read(Path(folder))
        tensors = load_file(Path(folder, WEIGHTS_FILE))

        def factor(module: str, side: str) -> Tensor:
            return tensors[factor_name(module, side)].float()

        factors = {module: (factor(module, "A"), factor(module, "B")) for module in adapter.modules}
        return cls(factors, adapter.scale)

    def to(self, device: torch.device) -> "Lora":
        moved = {
            name: (down.to(device), up.to(device)) for name, (down, up) in self.factors.items()
        }
        return Lora(moved, self.scale)

    def merged(self, module: str, weight: Tensor) -> Tensor:
        if module not in self.factors:
            return weight
        down, up = self.factors[module]
        return (self.scale * up @ down).add_(weight)

    def merge_into(self, module: str, weight: Tensor) -> None:
        """`weight` is in float32."""
        if module in self.factors:
            down, up = self.factors[module]
            weight.addmm_(up, down, alpha=self.scale)

    @contextmanager
    def applied_to(self, model: nn.Module) -> Iterator[None]:
        """It changes no weight, so that adapters can share the model."""

        def add(name: str, _module: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
            down, up = self.factors[name]
            change = linear(linear(inputs[0].float(), down), up)
            return (output + change * self.scale).to(output.dtype)

        with ExitStack() as hooks:
            for name in self.factors:
                hook = model.get_submodule(name).register_forward_hook(partial(add, name))
                hooks.callback(hook.remove)
            yield


NO_ADAPTER = Lora({}, 0.0)
