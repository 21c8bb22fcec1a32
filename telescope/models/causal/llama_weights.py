"""A Llama model's weights and shape, from its files or from a model that transformers loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from telescope.models.checkpoint import WEIGHTS_FILE, Checkpoint, optional_file, stored_json
from telescope.profiles.spec import ModelSpec

EMBEDDING, _HEAD = "model.embed_tokens.weight", "lm_head.weight"

_STORED_TYPES = {"float32": "F32", "float16": "F16", "bfloat16": "BF16"}
_NEEDED = {
    "hidden_act",
    "hidden_size",
    "max_position_embeddings",
    "num_attention_heads",
    "num_hidden_layers",
    "num_key_value_heads",
    "rms_norm_eps",
    "tie_word_embeddings",
    "vocab_size",
}
_UNUSUAL = {"partial_rotary_factor", "quantization_config", "rope_scaling", "transformers_weights"}


@dataclass(frozen=True)
class LlamaWeights:
    config: Any
    head: str  # the name of the weight that gives the logits
    tensor: Callable[[str], Tensor]  # a copy, by name, in its stored type
    rotation: Callable[[int], tuple[Tensor, Tensor]]  # cos and sin of so many positions
    embed_from_disk: Callable[[Tensor], Tensor] | None = None

    @classmethod
    def of_model(cls, model: Any) -> "LlamaWeights":
        def rotation(positions: int) -> tuple[Tensor, Tensor]:
            places = torch.arange(positions, device=model.device)[None]
            cos, sin = model.model.rotary_emb(places.float(), places)
            return cos[0], sin[0]

        head = EMBEDDING if model.lm_head.weight is model.get_parameter(EMBEDDING) else _HEAD
        # A view would keep the whole checkpoint mapped.
        return cls(
            model.config, head, lambda name: model.get_parameter(name).data.clone(), rotation
        )

    @classmethod
    def read(cls, spec: ModelSpec) -> "LlamaWeights | None":
        """Without transformers, whose import takes seconds. None for all but a plain Llama."""
        stored = stored_json(spec, "config.json")
        config = {name: value for name, value in stored.items() if value is not None}
        rope = config.get("rope_parameters") or {"rope_theta": config.get("rope_theta")}
        is_plain = (
            config.get("model_type") == "llama"
            and config.keys() >= _NEEDED
            and not config.keys() & _UNUSUAL
            and rope.get("rope_theta")
            and rope.items() <= {"rope_theta": rope["rope_theta"], "rope_type": "default"}.items()
        )
        if not is_plain or not (file := optional_file(spec, WEIGHTS_FILE)):  # it may be in shards
            return None
        checkpoint = Checkpoint(config, file)
        head = EMBEDDING if config["tie_word_embeddings"] else _HEAD
        declared = _STORED_TYPES.get(config.get("dtype") or config.get("torch_dtype", ""))
        entries = checkpoint.entries
        if (
            EMBEDDING not in entries
            or (_HEAD in entries) != (head == _HEAD)
            or any(entries[name]["dtype"] != declared for name in entries if "weight" in name)
        ):
            return None
        width = config.get("head_dim", config["hidden_size"] // config["num_attention_heads"])
        return cls(
            SimpleNamespace(**{"attention_bias": False, "mlp_bias": False} | config),
            head,
            checkpoint.tensor,
            partial(_rotation, rope["rope_theta"], width),
            partial(checkpoint.rows, EMBEDDING),
        )


def _rotation(theta: float, width: int, positions: int) -> tuple[Tensor, Tensor]:
    frequencies = 1.0 / theta ** (torch.arange(0, width, 2) / width)
    angles = torch.outer(torch.arange(positions).float(), frequencies).repeat(1, 2)
    return angles.cos(), angles.sin()
