"""An observer and a performer, read as one stage."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer

from telescope.binoculars import Floats
from telescope.models.any_causal import AnyCausal
from telescope.models.batch import TokenBatch, padding_of
from telescope.models.packed_llama import PackedLlama
from telescope.models.reduction import token_statistics
from telescope.models.runtime import Runtime, out_of_memory_as_memory_error
from telescope.stages import TokenIds

CausalModel = AnyCausal | PackedLlama


@dataclass
class PairStage:
    key: str
    tokenizer: Tokenizer
    models: tuple[CausalModel, CausalModel]  # the observer first
    adapters: list[str | None]
    max_tokens: int
    runtime: Runtime

    def tokenise(self, text: str) -> TokenIds:
        return tuple(self.tokenizer.encode(text).ids[: self.max_tokens])

    @torch.no_grad()
    @out_of_memory_as_memory_error()
    def run(self, batch: Sequence[TokenIds]) -> list[Floats]:
        tokens = TokenBatch.of(batch, self.runtime.device)
        observer, performer = self.models
        if observer is performer:
            observed, performed = observer.logit_tiles(tokens, self.adapters)
        else:
            [observed] = observer.logit_tiles(tokens, self.adapters[:1])
            [performed] = performer.logit_tiles(tokens, self.adapters[1:])
        next_ids = tokens.pack(tokens.padded.roll(-1, dims=1))
        statistics = token_statistics(observed, performed, next_ids).cpu()
        return [part.numpy().copy() for part in statistics.split(tokens.lengths, dim=1)]

    def padding(self, batch: Sequence[TokenIds]) -> int:
        return padding_of(batch) if any(model.pads for model in self.models) else 0

    def device_memory_bytes(self) -> int:
        return self.runtime.memory_bytes()
