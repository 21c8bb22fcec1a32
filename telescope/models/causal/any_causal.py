"""The general path: any Hugging Face causal model, with its adapters."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from telescope.models.batch import TokenBatch
from telescope.models.causal.attention import Attention
from telescope.models.lora import Lora
from telescope.models.runtime import Runtime


class AnyCausal:
    """One resident copy of the base weights, whatever the number of adapters."""

    def __init__(self, model: Any, adapters: Mapping[str | None, Lora], runtime: Runtime) -> None:
        self._model = model.to(runtime.device)
        self._adapters = {name: lora.to(runtime.device) for name, lora in adapters.items()}
        self._tile = runtime.vocabulary_tile
        self._longest_unscaled = longest_unscaled(model.config.get_text_config())
        self._head_is_linear = True
        for lora in self._adapters.values():
            with lora.applied_to(model):  # which also shows whether it fits the model
                self._head_is_linear &= has_linear_head(model)

    def logit_tiles(
        self, batch: TokenBatch, adapters: list[str | None], attend: Attention
    ) -> list[Iterator[Tensor]]:
        """For each adapter. The model has its own attention, so `attend` goes unused."""
        return [self._logit_tiles(batch, adapter) for adapter in adapters]

    def _logit_tiles(self, batch: TokenBatch, adapter: str | None) -> Iterator[Tensor]:
        with self._adapters[adapter].applied_to(self._model):
            if not self._head_is_linear:
                return iter(torch.split(self._packed(self._model, "logits", batch), self._tile, 1))
            states = self._packed(self._model.base_model, "last_hidden_state", batch)
        weight = self._model.get_output_embeddings().weight
        return (linear(states, tile) for tile in weight.split(self._tile))

    def _packed(self, module: Any, output: str, batch: TokenBatch) -> Tensor:
        def run(ids: Tensor, mask: Tensor) -> Tensor:
            found = module(input_ids=ids, attention_mask=mask.long(), use_cache=False)
            rectangle: Tensor = getattr(found, output)
            return rectangle

        if not self._longest_unscaled or max(batch.lengths) <= self._longest_unscaled:
            return batch.pack(run(batch.padded, batch.mask))
        # Each text goes alone, or the longest would change the others' scores.
        texts = [
            ids[None, :length] for ids, length in zip(batch.padded, batch.lengths, strict=True)
        ]
        return torch.cat([run(ids, torch.ones_like(ids))[0] for ids in texts])


def longest_unscaled(config: Any) -> int | None:
    """Past this many tokens, `longrope` rotates every position of a batch differently.

    `dynamic` scaling starts past the model's positions, which `max_tokens` never exceeds.
    """
    rope = getattr(config, "rope_parameters", None) or {}
    by_layer_type = [each for each in rope.values() if isinstance(each, dict)]
    return min(
        (
            each.get("original_max_position_embeddings", 1)
            for each in (rope, *by_layer_type)
            if each.get("rope_type") == "longrope"
        ),
        default=None,
    )


@torch.no_grad()
def has_linear_head(model: Any) -> bool:
    """Whether the logits are just a product of the last states. Some models cap or scale them."""
    head, ids = model.get_output_embeddings(), torch.arange(4, device=model.device)[None]
    logits = model(input_ids=ids, use_cache=False).logits
    if type(head) is not torch.nn.Linear or head.bias is not None or model.base_model is model:
        return False
    states = model.base_model(input_ids=ids, use_cache=False).last_hidden_state
    return states.shape[-1] == head.in_features and torch.equal(
        linear(states, head.weight).float(), logits.float()
    )
