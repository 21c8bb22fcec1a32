"""A batch of token sequences, both packed end to end and padded to a rectangle."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from telescope.models.batch_model import TokenIds


@dataclass(frozen=True)
class TokenBatch:
    """Padding is on the right and is known by length, never by token id."""

    lengths: list[int]
    ids: Tensor  # [tokens]
    padded: Tensor  # [texts, longest]
    mask: Tensor  # [texts, longest]
    slots: Tensor  # [tokens]: each token's place in the flattened rectangle
    starts: Tensor  # [texts + 1]: where each text starts among the packed tokens

    @classmethod
    def of(
        cls, sequences: Sequence[TokenIds], device: torch.device, pad_id: int = 0
    ) -> "TokenBatch":
        lengths = [len(ids) for ids in sequences]
        ids = np.fromiter(chain.from_iterable(sequences), np.int64)
        mask = np.arange(max(lengths)) < np.array(lengths)[:, None]
        padded = np.full(mask.shape, pad_id, np.int64)
        padded[mask] = ids
        starts = np.cumsum([0, *lengths], dtype=np.int32)

        def upload(array: NDArray[Any]) -> Tensor:
            tensor = torch.from_numpy(array)
            if device.type == "cuda":  # from pinned memory, the copy waits for no earlier batch
                return tensor.pin_memory().to(device, non_blocking=True)
            return tensor.to(device)

        return cls(lengths, *map(upload, (ids, padded, mask, np.flatnonzero(mask), starts)))

    def pack(self, rectangle: Tensor) -> Tensor:
        """[texts, longest, ...] to [tokens, ...]"""
        return rectangle.flatten(0, 1).index_select(0, self.slots)

    def unpack(self, packed: Tensor) -> Tensor:
        """[tokens, ...] to [texts, longest, ...], with zeros for padding"""
        rectangle = packed.new_zeros(self.padded.numel(), *packed.shape[1:])
        rectangle.index_copy_(0, self.slots, packed)
        return rectangle.view(*self.padded.shape, *packed.shape[1:])
