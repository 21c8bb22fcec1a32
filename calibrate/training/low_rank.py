"""Stores a change to whole weights as a LoRA adapter, which is a tenth of its size."""

import re
from collections.abc import Mapping
from pathlib import Path

import torch
from peft import LoraConfig
from safetensors.torch import save_file
from torch import Tensor

from telescope.profiles.adapter import WEIGHTS_FILE, factor_name


def save_as_lora(changes: Mapping[str, Tensor], rank: int, folder: Path) -> None:
    """Keeps the `rank` strongest directions of each linear layer's change."""
    rank = min(rank, *(min(change.shape) for change in changes.values()))
    factors = {}
    for layer, change in changes.items():
        left, strengths, right = torch.linalg.svd(change, full_matrices=False)
        roots = strengths[:rank].sqrt()  # half to each factor, so that neither underflows
        factors[factor_name(layer, "B")] = left[:, :rank] * roots
        factors[factor_name(layer, "A")] = right[:rank] * roots[:, None]
    halved = {name: factor.half().contiguous() for name, factor in factors.items()}
    save_file(halved, folder / WEIGHTS_FILE)
    targets = "|".join(map(re.escape, changes))
    LoraConfig(r=rank, lora_alpha=rank, target_modules=targets).save_pretrained(str(folder))
