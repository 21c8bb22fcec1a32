"""The fast path: a Llama model that spends no matrix product on padding."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import rms_norm, silu

from telescope.models.batch import TokenBatch
from telescope.models.causal.any_causal import longest_unscaled
from telescope.models.causal.attention import Attention
from telescope.models.causal.llama_weights import EMBEDDING, LlamaWeights
from telescope.models.int8 import int8_projection, int8_tiles
from telescope.models.lora import NO_ADAPTER, Lora
from telescope.models.projection import NarrowProjection, Projection, stacked, stays_narrow
from telescope.models.runtime import Runtime

Step = Callable[[Tensor], Tensor]
Tiles = Callable[[Tensor], Iterator[Tensor]]


def can_pack(config: Any, adapters: Iterable[Lora]) -> bool:
    """Merging copies the layers that an adapter changes, so it must keep to the upper half."""
    if config.model_type != "llama" or config.hidden_act != "silu":
        return False
    if config.attention_bias or config.mlp_bias or longest_unscaled(config):
        return False
    layers = config.num_hidden_layers
    upper = tuple(f"model.layers.{index}." for index in range(layers // 2, layers))
    return all(module.startswith(upper) for lora in adapters for module in lora.factors)


class _Steps:
    """Makes a model's weights into steps to run. Adapters share each weight that stays narrow."""

    def __init__(self, weights: LlamaWeights, runtime: Runtime) -> None:
        self.config = weights.config
        self._weights, self._runtime = weights, runtime
        self._narrow: dict[tuple[str, ...], tuple[Tensor, list[int]]] = {}

    def norm(self, module: str) -> Step:
        weight = self._weights.tensor(f"{module}.weight").to(self._runtime.device, torch.float32)
        epsilon, dtype = self.config.rms_norm_eps, self._runtime.dtype
        return lambda states: rms_norm(states, weight.shape, weight, epsilon).to(dtype)

    def projection(self, lora: Lora, *modules: str) -> Step:
        if modules not in self._narrow:
            parts = [self._weights.tensor(f"{module}.weight") for module in modules]
            if not stays_narrow(parts[0], self._runtime):
                merged = list(map(lora.merged, modules, parts))
                return Projection(stacked(merged, self._runtime), None, self._runtime)
            whole = torch.cat(parts) if len(parts) > 1 else parts[0]
            self._narrow[modules] = whole, [len(part) for part in parts]
        weight, rows = self._narrow[modules]

        def add_adapter(widened: Tensor) -> None:
            for module, part in zip(modules, widened.split(rows), strict=True):
                lora.merge_into(module, part)

        return NarrowProjection(weight, self._runtime, add_adapter if lora.factors else None)

    def side_by_side(self, lora: Lora, *modules: str) -> Tiles:
        """One result for each module, of the same states."""
        projections = [self.projection(lora, module) for module in modules]
        return lambda states: (project(states) for project in projections)

    def onto_tiles(self, head: Tensor) -> Tiles:
        runtime = self._runtime
        tiles: list[Step] = [
            NarrowProjection(tile, runtime)
            if stays_narrow(head, runtime)
            else Projection(tile, None, runtime)
            for tile in head.split(runtime.vocabulary_tile)
        ]
        return lambda states: (project(states) for project in tiles)

    def both_ends(self) -> tuple[Step, Tiles]:
        """The embedding, and the projection onto each tile of the vocabulary."""
        weights, runtime = self._weights, self._runtime
        head = weights.tensor(weights.head).to(runtime.device)
        tiles = self.onto_tiles(head)
        if weights.embed_from_disk and runtime.device.type == "cpu":
            return weights.embed_from_disk, tiles
        # A lookup is exact in the stored type, which is often half the size.
        table = head if weights.head == EMBEDDING else weights.tensor(EMBEDDING).to(runtime.device)
        return table.__getitem__, tiles


class _Int8Steps(_Steps):
    def projection(self, lora: Lora, *modules: str) -> Step:
        project = int8_projection(torch.cat(self._merged(lora, modules)), None, self._runtime)
        return lambda states: project(states).to(states.dtype)

    def side_by_side(self, lora: Lora, *modules: str) -> Tiles:
        project = int8_tiles(self._merged(lora, modules), self._runtime)
        return lambda states: (each.to(states.dtype) for each in project(states))

    def _merged(self, lora: Lora, modules: Iterable[str]) -> list[Tensor]:
        return [lora.merged(name, self._weights.tensor(f"{name}.weight")) for name in modules]

    def onto_tiles(self, head: Tensor) -> Tiles:
        # What all words share moves every logit alike, and would only use up levels.
        tiles = head.cpu().split(self._runtime.vocabulary_tile)
        shared = torch.stack([tile.float().sum(0) for tile in tiles]).sum(0) / len(head)
        return int8_tiles((tile - shared for tile in tiles), self._runtime)


class _Layer:
    def __init__(self, steps: _Steps, index: int, lora: Lora) -> None:
        layer = f"model.layers.{index}"

        def projection(*names: str) -> Step:
            return steps.projection(lora, *(f"{layer}.{name}_proj" for name in names))

        self._heads = steps.config.num_attention_heads, steps.config.num_key_value_heads
        self._attention_norm = steps.norm(f"{layer}.input_layernorm")
        self._query_key_value = projection("self_attn.q", "self_attn.k", "self_attn.v")
        self._output = projection("self_attn.o")
        self._mlp_norm = steps.norm(f"{layer}.post_attention_layernorm")
        self._gate_up = steps.side_by_side(lora, f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj")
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

        gate, up = self._gate_up(self._mlp_norm(states))
        return states.add_(self._down(silu(gate, inplace=True).mul_(up)))


class PackedLlama:
    """One base model and its adapters. The layers that no adapter changes exist once."""

    def __init__(
        self,
        model: Any,
        adapters: Mapping[str | None, Lora],
        max_tokens: int,
        runtime: Runtime,
        int8: bool = False,
    ) -> None:
        """`model` is `LlamaWeights`, or a model of transformers."""
        weights = model if isinstance(model, LlamaWeights) else LlamaWeights.of_model(model)
        steps = (_Int8Steps if int8 else _Steps)(weights, runtime)
        self._embed, self._tiles = steps.both_ends()
        changed = {int(name.split(".")[2]) for lora in adapters.values() for name in lora.factors}
        depth = weights.config.num_hidden_layers
        shared = min(changed, default=depth)
        self._trunk = [_Layer(steps, index, NO_ADAPTER) for index in range(shared)]
        self._tops = {
            name: [_Layer(steps, index, lora) for index in range(shared, depth)]
            for name, lora in adapters.items()
        }
        self._norm = steps.norm("model.norm")

        cos, sin = weights.rotation(max_tokens)
        sin[:, : sin.shape[1] // 2] *= -1  # so that a roll stands for `rotate_half`
        self._rotation = torch.stack([cos, sin])[:, :, None].to(runtime.device)

    def logit_tiles(
        self, batch: TokenBatch, adapters: list[str | None], attend: Attention
    ) -> list[Iterator[Tensor]]:
        """For each adapter. The trunk runs once for all of them."""
        cos, sin = self._rotation[:, batch.slots % batch.padded.shape[1]]

        def through(layers: list[_Layer], states: Tensor) -> Tensor:
            for layer in layers:
                states = layer(states, batch, cos, sin, attend)
            return states

        trunk = through(self._trunk, self._embed(batch.ids).float())
        return [self._tiles(self._norm(through(self._tops[name], trunk))) for name in adapters]
