"""Reads a plain LoRA adapter, as peft saves it, so that it can be merged into a few layers."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from telescope.models.loading import loading

WEIGHTS_FILE = "adapter_model.safetensors"

_KEY = re.compile(r"base_model\.model\.(.+)\.lora_[AB]\.weight")
_VARIANTS = ("use_dora", "use_rslora", "alpha_pattern", "rank_pattern", "alora_invocation_tokens")


@dataclass(frozen=True)
class Lora:
    factors: dict[str, tuple[Tensor, Tensor]]  # by module name
    scale: float

    @classmethod
    def read(cls, folder: str) -> "Lora | None":
        """None for an adapter that only peft can apply."""
        with loading(folder):
            config = json.loads(Path(folder, "adapter_config.json").read_bytes())
            tensors = load_file(Path(folder, WEIGHTS_FILE))
        matches = [_KEY.fullmatch(key) for key in tensors]
        if not all(matches) or any(config.get(variant) for variant in _VARIANTS):
            return None

        def factor(module: str, side: str) -> Tensor:
            return tensors[f"base_model.model.{module}.lora_{side}.weight"].float()

        modules = {match[1] for match in matches if match}
        factors = {module: (factor(module, "A"), factor(module, "B")) for module in modules}
        return cls(factors, config["lora_alpha"] / config["r"])

    def merged(self, module: str, weight: Tensor) -> Tensor:
        if module not in self.factors:
            return weight
        down, up = self.factors[module]
        return weight.float() + self.scale * up @ down

    def merge_into(self, module: str, weight: Tensor) -> None:
        """`weight` is in float32."""
        if module in self.factors:
            down, up = self.factors[module]
            weight.addmm_(up, down, alpha=self.scale)


NO_ADAPTER = Lora({}, 0.0)
