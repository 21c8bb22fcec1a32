"""The fast path: a Llama model that spends no matrix product on padding."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import rms_norm, silu

from telescope.models.batch import TokenBatch
from telescope.models.causal.attention import Attention
from telescope.models.lora import NO_ADAPTER, Lora
from telescope.models.projection import Projection, stacked, suits_onednn
from telescope.models.runtime import Runtime


def can_pack(config: Any, adapters: Mapping[str, Lora | None]) -> bool:
    """Merging copies the layers that an adapter changes, so it must keep to the upper half."""
    if config.model_type != "llama" or config.hidden_act != "silu":
        return False
    if config.attention_bias or config.mlp_bias:
        return False
    layers = config.num_hidden_layers
    upper = tuple(f"model.layers.{index}." for index in range(layers // 2, layers))
    return all(
        lora and all(module.startswith(upper) for module in lora.factors)
        for lora in adapters.values()
    )


class _Norm:
    def __init__(self, source: Any, runtime: Runtime) -> None:
        self._weight = source.weight.to(runtime.device, torch.float32, copy=True)
        self._epsilon = source.variance_epsilon
        self._dtype = runtime.dtype

    def __call__(self, states: Tensor) -> Tensor:
        return rms_norm(states, self._weight.shape, self._weight, self._epsilon).to(self._dtype)


class _Layer:
    def __init__(self, model: Any, index: int, lora: Lora, runtime: Runtime) -> None:
        def projection(*names: str) -> Projection:
            modules = [f"model.layers.{index}.{name}_proj" for name in names]
            weights = [lora.merged(name, model.get_submodule(name).weight) for name in modules]
            return Projection(stacked(weights, runtime), None, runtime)

        source = model.model.layers[index]
        self._heads = model.config.num_attention_heads, model.config.num_key_value_heads
        self._attention_norm = _Norm(source.input_layernorm, runtime)
        self._query_key_value = projection("self_attn.q", "self_attn.k", "self_attn.v")
        self._output = projection("self_attn.o")
        self._mlp_norm = _Norm(source.post_attention_layernorm, runtime)
        self._gate, self._up = projection("mlp.gate"), projection("mlp.up")
        self._down = projection("mlp.down")

    def __call__(
        self, states: Tensor, batch: TokenBatch, cos: Tensor, sin: Tensor, attend: Attention
    ) -> Tensor:
        """`states` is [tokens, width], in float32 whatever the type of the weights."""
        queries, keys = self._heads
        heads = self._query_key_value(self._attention_norm(states))
        heads = heads.unflatten(1, (queries + 2 * keys, -1))
        turned = heads[:, : queries + keys]
        swapped = turned.roll(turned.shape[-1] // 2, dims=-1)
        turned.mul_(cos).addcmul_(swapped, sin)
        query, key, value = heads.split([queries, keys, keys], dim=1)
        states = states.add(self._output(attend(query, key, value, batch).flatten(1)))

        normed = self._mlp_norm(states)
        hidden = silu(self._gate(normed), inplace=True).mul_(self._up(normed))
        return states.add_(self._down(hidden))


def _both_ends(model: Any, runtime: Runtime) -> tuple[Tensor, list[Projection]]:
    """The embedding, and the projection onto each tile of the vocabulary."""
    inputs, outputs = model.get_input_embeddings().weight, model.get_output_embeddings().weight
    vocabulary = stacked([outputs], runtime)
    tiles = [Projection(tile, None, runtime) for tile in vocabulary.split(runtime.vocabulary_tile)]
    if inputs is outputs and not suits_onednn(runtime):
        return vocabulary, tiles
    # The tiles cannot share it, and a lookup is exact in the stored type, often half the size.
    return inputs.to(runtime.device, copy=True), tiles


class PackedLlama:
    """One base model and its adapters. The layers that no adapter changes exist once."""

    def __init__(
        self, model: Any, adapters: Mapping[str | None, Lora], max_tokens: int, runtime: Runtime
    ) -> None:
        self._embedding, self._vocabulary = _both_ends(model, runtime)
        changed = {int(name.split(".")[2]) for lora in adapters.values() for name in lora.factors}
        depth = model.config.num_hidden_layers
        shared = min(changed, default=depth)
        self._trunk = [_Layer(model, index, NO_ADAPTER, runtime) for index in range(shared)]
        self._tops = {
            name: [_Layer(model, index, lora, runtime) for index in range(shared, depth)]
            for name, lora in adapters.items()
        }
        self._norm = _Norm(model.model.norm, runtime)

        cos, sin = model.model.rotary_emb(torch.empty(0), torch.arange(max_tokens)[None])
        sin[..., : sin.shape[-1] // 2] *= -1  # so that a roll stands for `rotate_half`
        self._rotation = torch.stack([cos[0], sin[0]])[:, :, None].to(runtime.device)

    def logit_tiles(
        self, batch: TokenBatch, adapters: list[str | None], attend: Attention
    ) -> list[Iterator[Tensor]]:
        """For each adapter. The trunk runs once for all of them."""
        cos, sin = self._rotation[:, batch.slots % batch.padded.shape[1]]

        def through(layers: list[_Layer], states: Tensor) -> Tensor:
            for layer in layers:
                states = layer(states, batch, cos, sin, attend)
            return states

        def tiles(states: Tensor) -> Iterator[Tensor]:
            return (project(states) for project in self._vocabulary)

        trunk = through(self._trunk, self._embedding[batch.pack(batch.padded)].float())
        return [tiles(self._norm(through(self._tops[name], trunk))) for name in adapters]
