"""An observer and a performer, run as one model."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from tokenizers import Tokenizer
from torch import Tensor

from telescope.models.batch import TokenBatch
from telescope.models.batch_model import Results, TokenIds
from telescope.models.causal.any_causal import AnyCausal
from telescope.models.causal.attention import Attention, as_rectangle
from telescope.models.causal.packed_llama import PackedLlama
from telescope.models.causal.reduction import TileSums, tile_sums, token_statistics
from telescope.models.runtime import Runtime, attention_kernels, out_of_memory_as_memory_error

CausalModel = AnyCausal | PackedLlama


@dataclass
class Pair:
    key: str
    tokenizer: Tokenizer
    models: tuple[CausalModel, CausalModel]  # the observer first
    adapters: list[str | None]
    max_tokens: int
    runtime: Runtime
    attend: Attention
    sums_of: TileSums = tile_sums
    opening: TokenIds = ()  # read before each text, and left out of its statistics
    pads: bool = field(init=False)

    def __post_init__(self) -> None:
        packed = all(isinstance(model, PackedLlama) for model in self.models)
        self.pads = not packed or self.attend is as_rectangle

    def tokenise(self, text: str) -> TokenIds:
        return tuple(self.tokenizer.encode(text).ids[: self.max_tokens])

    @torch.no_grad()
    @attention_kernels()
    @out_of_memory_as_memory_error()
    def run(self, batch: Sequence[TokenIds]) -> Results:
        tokens = TokenBatch.of([self.opening + ids for ids in batch], self.runtime.device)
        observer, performer = self.models
        if observer is performer:
            observed, performed = observer.logit_tiles(tokens, self.adapters, self.attend)
        else:
            [observed] = observer.logit_tiles(tokens, self.adapters[:1], self.attend)
            [performed] = performer.logit_tiles(tokens, self.adapters[1:], self.attend)
        next_ids = tokens.pack(tokens.padded.roll(-1, dims=1))
        statistics = token_statistics(observed, performed, next_ids, self.sums_of)

        def by_text(rows: Tensor) -> list[Tensor]:
            return [text[:, len(self.opening) :] for text in rows.split(tokens.lengths, dim=1)]

        return self.runtime.download(statistics, by_text)

    def device_memory_bytes(self) -> int:
        return self.runtime.memory_bytes()
