"""The lowest layers of a RoBERTa encoder, with no padding, and with embeddings left on disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, scaled_dot_product_attention

from telescope.errors import UserError
from telescope.models.batch import TokenBatch
from telescope.models.batch_model import Results, TokenIds
from telescope.models.checkpoint import Checkpoint
from telescope.models.int8 import int8_projection
from telescope.models.lora import Lora
from telescope.models.projection import Projection
from telescope.models.runtime import Runtime, attention_kernels, out_of_memory_as_memory_error
from telescope.profiles.spec import EncoderSpec

Step = Callable[[Tensor], Tensor]

_WORDS = "embeddings.word_embeddings.weight"


def max_tokens_of(config: dict[str, Any]) -> int:
    return int(config["max_position_embeddings"] - config["pad_token_id"] - 1)


class _Source:
    """An encoder's weights, with its adapter merged in, as steps to run."""

    def __init__(self, spec: EncoderSpec, lora: Lora, runtime: Runtime) -> None:
        self.checkpoint = Checkpoint.of(spec)
        self.config = self.checkpoint.config
        if self.config["model_type"] not in ("roberta", "xlm-roberta"):
            raise UserError(f"{spec.model} is not a RoBERTa encoder, and a probe needs one.")
        self.prefix = "" if _WORDS in self.checkpoint.entries else "roberta."
        self._lora, self._runtime, self._quantise = lora, runtime, spec.states == "int8"

    def tensor(self, name: str) -> Tensor:
        return self.checkpoint.tensor(self.prefix + name).float()

    def norm(self, name: str) -> Step:
        weight, bias = (
            self.tensor(f"{name}.LayerNorm.{part}").to(self._runtime.device)
            for part in ("weight", "bias")
        )
        epsilon = self.config["layer_norm_eps"]
        return lambda states: layer_norm(states, weight.shape, weight, bias, epsilon)

    def projection(self, *names: str) -> Step:
        weight = torch.cat(
            [self._lora.merged(name, self.tensor(f"{name}.weight")) for name in names]
        )
        bias = torch.cat([self.tensor(f"{name}.bias") for name in names])
        runtime = self._runtime
        if self._quantise:
            return int8_projection(weight, bias, runtime)
        project = Projection(weight, bias, runtime)
        return lambda states: project(states.to(runtime.dtype)).float()


class _Layer:
    def __init__(self, source: _Source, index: int) -> None:
        name = f"encoder.layer.{index}"
        attention = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        self._heads = source.config["num_attention_heads"]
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
            attended = batch.pack(_attend(batch.unpack(heads), batch.mask[:, None, None]))
        states = self._attention_norm(self._output(attended).add_(states))
        return self._norm(self._down(gelu(self._up(states))).add_(states))


def _attend(heads: Tensor, mask: Tensor | None = None) -> Tensor:
    """[texts, tokens, 3, heads, width] to [texts, tokens, heads * width]"""
    query, key, value = heads.permute(2, 0, 3, 1, 4)
    return scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)


class PackedEncoder:
    """Parts that read it to different depths share one copy."""

    def __init__(self, spec: EncoderSpec, lora: Lora, runtime: Runtime) -> None:
        source = _Source(spec, lora, runtime)
        self.runtime = runtime
        self._checkpoint, self._words = source.checkpoint, source.prefix + _WORDS
        # RoBERTa's positions start after the padding token's id.
        first = source.config["pad_token_id"] + 1
        positions = source.tensor("embeddings.position_embeddings.weight")[first:]
        positions += source.tensor("embeddings.token_type_embeddings.weight")[0]
        self._positions = positions.to(runtime.device)
        self._norm = source.norm("embeddings")
        self._layers = [_Layer(source, index) for index in range(spec.layers)]

    def pooled(self, sequences: Sequence[TokenIds], layers: int) -> Tensor:
        """[texts, layers + 1, width]: each layer's mean state, then the last one's deviation."""
        batch = TokenBatch.of(sequences, self.runtime.device)
        ids = torch.tensor([token for sequence in sequences for token in sequence])
        words = self._checkpoint.rows(self._words, ids).to(self.runtime.device, torch.float32)
        states = self._norm(words + self._positions[batch.slots % batch.padded.shape[1]])
        counts = batch.mask.sum(1, keepdim=True)
        text_of = batch.slots // batch.padded.shape[1]

        def mean(values: Tensor) -> Tensor:
            return (
                values.new_zeros(len(counts), values.shape[1]).index_add_(0, text_of, values)
                / counts
            )

        rows = []
        for layer in self._layers[:layers]:
            states = layer(states, batch)
            rows.append(mean(states))
        rows.append(mean((states - rows[-1][text_of]).square_()).sqrt_())
        return torch.stack(rows, dim=1)


@dataclass
class PooledStates:
    """An encoder, read to some depth, as a `BatchModel`."""

    key: str
    encoder: PackedEncoder
    tokenise: Callable[[str], TokenIds]
    layers: int
    pads: bool = False

    @torch.no_grad()
    @attention_kernels()
    @out_of_memory_as_memory_error()
    def run(self, batch: Sequence[TokenIds]) -> Results:
        return self.encoder.runtime.download(self.encoder.pooled(batch, self.layers), torch.unbind)

    def device_memory_bytes(self) -> int:
        return self.encoder.runtime.memory_bytes()
