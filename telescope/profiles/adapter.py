"""An adapter's folder, as peft saves it. Only plain LoRA is accepted: other kinds can name code."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from telescope.errors import UserError
from telescope.profiles.regular_files import array_names, read_whole

CONFIG_FILE = "adapter_config.json"
WEIGHTS_FILE = "adapter_model.safetensors"
CLASSIFIER_FILE = "classifier.safetensors"

_FACTOR = re.compile(r"base_model\.model\.(.+)\.lora_[AB]\.weight")
# These say how it was trained. Scoring takes the modules from the weights' own names.
_ANY_VALUE = {
    "auto_mapping",
    "base_model_name_or_path",
    "exclude_modules",
    "fan_in_fan_out",
    "inference_mode",
    "layers_pattern",
    "layers_to_transform",
    "lora_alpha",
    "lora_dropout",
    "peft_version",
    "qalora_group_size",
    "r",
    "revision",
    "target_modules",
    "task_type",
}
# peft writes every field that it has. Any other must be empty, which leaves its feature off.
_ALLOWED_VALUES: dict[str, list[Any]] = {
    "bias": ["none"],
    "init_lora_weights": [True, "gaussian"],
    "megatron_core": ["megatron.core"],
    "peft_type": ["LORA"],
}


def factor_name(module: str, side: str) -> str:
    return f"base_model.model.{module}.lora_{side}.weight"


@dataclass(frozen=True)
class Adapter:
    files: list[Path]  # those that the format names, each parsed
    modules: set[str]  # that it changes
    scale: float

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Raises UserError for anything but plain LoRA."""
        files = [folder / CONFIG_FILE, folder / WEIGHTS_FILE]
        scale = _scale(files[0])
        names = set(array_names(files[1]))
        modules = {match[1] for name in names if (match := _FACTOR.fullmatch(name))}
        if names != {factor_name(module, side) for module in modules for side in "AB"}:
            raise _not_plain(files[1], "it holds more, or less, than two factors for each module")
        if (classifier := folder / CLASSIFIER_FILE).exists():
            if sorted(array_names(classifier)) != ["bias", "weight"]:
                raise UserError(f"{classifier} is not a classifier. Train the profile again.")
            files.append(classifier)
        return cls(files, modules, scale)


def _scale(file: Path) -> float:
    try:
        config = json.loads(read_whole(file))
        if config["peft_type"] != "LORA":
            raise _not_plain(file, "see its 'peft_type'")
        for name, value in config.items():
            if value and name not in _ANY_VALUE and value not in _ALLOWED_VALUES.get(name, []):
                raise _not_plain(file, f"see its {name[:40]!r}")
        return float(config["lora_alpha"] / config["r"])
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
        raise _not_plain(file, "it is not a JSON object with peft_type, r and lora_alpha") from None


def _not_plain(file: Path, cause: str) -> UserError:
    return UserError(
        f"{file} is not of a plain LoRA adapter: {cause}. Train the profile again or, if you trust"
        " the adapter, merge it into its model with peft."
    )
