"""The fast path: a BERT or RoBERTa encoder with no padding. A CPU leaves its embeddings on disk."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, scaled_dot_product_attention

from telescope.models.batch import TokenBatch
from telescope.models.checkpoint import WEIGHTS_FILE, Checkpoint, optional_file, stored_json
from telescope.models.int8 import int8_projection
from telescope.models.lora import Lora
from telescope.models.projection import Projection
from telescope.models.runtime import Runtime
from telescope.profiles.spec import ModelSpec

Step = Callable[[Tensor], Tensor]

_WORDS = "embeddings.word_embeddings.weight"
_FIRST_NORM = "embeddings.LayerNorm.weight"
_ROBERTAS = ("roberta", "xlm-roberta")
_USUAL = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}


def packable_checkpoint(spec: ModelSpec) -> Checkpoint | None:
    """None for all but a plain BERT or RoBERTa in one file."""
    config = stored_json(spec, "config.json")
    is_plain = (
        config.get("model_type") in ("bert", *_ROBERTAS)
        and all(config.get(name, usual) == usual for name, usual in _USUAL.items())
        and not config.keys() & {"quantization_config", "transformers_weights"}
    )
    if not is_plain or not (file := optional_file(spec, WEIGHTS_FILE)):
        return None
    checkpoint = Checkpoint(config, file)
    # The oldest checkpoints give their norms other names.
    return checkpoint if any(name.endswith(_FIRST_NORM) for name in checkpoint.entries) else None


def max_tokens_of(config: dict[str, Any]) -> int:
    """Stored profiles leave two positions unused, as RoBERTa does, whatever their encoder."""
    return int(config["max_position_embeddings"] - max(2, _first_position(config)))


def _first_position(config: dict[str, Any]) -> int:
    return int(config["pad_token_id"] + 1) if config["model_type"] in _ROBERTAS else 0


class _Source:
    """An encoder's weights, with its adapter merged in, as steps to run."""

    def __init__(self, checkpoint: Checkpoint, lora: Lora, runtime: Runtime, int8: bool) -> None:
        self.checkpoint, self.config = checkpoint, checkpoint.config
        [self.words] = (name for name in checkpoint.entries if name.endswith(_WORDS))
        self.prefix = self.words.removesuffix(_WORDS)
        self._lora, self.runtime, self._quantise = lora, runtime, int8

    def tensor(self, name: str) -> Tensor:
        return self.checkpoint.tensor(self.prefix + name).float()

    def embedding(self) -> Step:
        if self.runtime.device.type == "cpu":
            return partial(self.checkpoint.rows, self.words)
        return self.checkpoint.tensor(self.words).to(self.runtime.device).__getitem__

    def norm(self, name: str) -> Step:
        weight, bias = (
            self.tensor(f"{name}.LayerNorm.{part}").to(self.runtime.device)
            for part in ("weight", "bias")
        )
        epsilon = self.config["layer_norm_eps"]
        return lambda states: layer_norm(states, weight.shape, weight, bias, epsilon)

    def projection(self, *names: str) -> Step:
        weight = torch.cat(
            [self._lora.merged(name, self.tensor(f"{name}.weight")) for name in names]
        )
        bias = torch.cat([self.tensor(f"{name}.bias") for name in names])
        runtime = self.runtime
        if self._quantise:
            return int8_projection(weight, bias, runtime)
        project = Projection(weight, bias, runtime)
        return lambda states: project(states.to(runtime.dtype)).float()


class _Layer:
    def __init__(self, source: _Source, index: int) -> None:
        name = f"encoder.layer.{index}"
        attention = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        self._heads, self._dtype = source.config["num_attention_heads"], source.runtime.dtype
        self._query_key_value = source.projection(*attention)
        self._output = source.projection(f"{name}.attention.output.dense")
        self._attention_norm = source.norm(f"{name}.attention.output")
        self._up = source.projection(f"{name}.intermediate.dense")
        self._down = source.projection(f"{name}.output.dense")
        self._norm = source.norm(f"{name}.output")

    def __call__(self, states: Tensor, batch: TokenBatch) -> Tensor:
        """[tokens, width], in float32"""
        heads = self._query_key_value(states).unflatten(1, (3, self._heads, -1))
        if states.device.type == "cpu":  # where a call costs little, and padding a lot
            attended = torch.cat([_attend(text[None])[0] for text in heads.split(batch.lengths)])
        else:
            rectangle = batch.unpack(heads.to(self._dtype))
            attended = batch.pack(_attend(rectangle, batch.mask[:, None, None]))
        states = self._attention_norm(self._output(attended).add_(states))
        return self._norm(self._down(gelu(self._up(states))).add_(states))


def _attend(heads: Tensor, mask: Tensor | None = None) -> Tensor:
    """[texts, tokens, 3, heads, width] to [texts, tokens, heads * width]"""
    query, key, value = heads.permute(2, 0, 3, 1, 4)
    return scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)


class PackedEncoder:
    pads = False

    def __init__(
        self, checkpoint: Checkpoint, lora: Lora, depth: int | None, runtime: Runtime, int8: bool
    ) -> None:
        source, config = _Source(checkpoint, lora, runtime, int8), checkpoint.config
        self.depth: int = depth or config["num_hidden_layers"]
        self.vocabulary: int = checkpoint.entries[source.words]["shape"][0]
        self.max_tokens = max_tokens_of(config)
        self._embed = source.embedding()
        positions = source.tensor("embeddings.position_embeddings.weight")
        positions += source.tensor("embeddings.token_type_embeddings.weight")[0]
        self._positions = positions[_first_position(config) :].to(runtime.device)
        self._norm = source.norm("embeddings")
        self._layers = [_Layer(source, index) for index in range(self.depth)]

    def states(self, batch: TokenBatch, depth: int) -> Iterator[Tensor]:
        words = self._embed(batch.ids).float()
        states = self._norm(words + self._positions[batch.slots % batch.padded.shape[1]])
        for layer in self._layers[:depth]:
            states = layer(states, batch)
            yield states
