"""A batch of token sequences, both packed end to end and padded to a rectangle."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from telescope.models.batch_model import TokenIds


@dataclass(frozen=True)
class TokenBatch:
    """Padding is on the right and is known by length, never by token id."""

    lengths: list[int]
    ids: Tensor  # [tokens], on the host whatever the device
    padded: Tensor  # [texts, longest]
    mask: Tensor  # [texts, longest]
    slots: Tensor  # [tokens]: each token's place in the flattened rectangle
    starts: Tensor  # [texts + 1]: where each text starts among the packed tokens

    @classmethod
    def of(
        cls, sequences: Sequence[TokenIds], device: torch.device, pad_id: int = 0
    ) -> "TokenBatch":
        lengths = [len(ids) for ids in sequences]
        padded = pad_sequence([torch.tensor(ids) for ids in sequences], True, pad_id)
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        slots = mask.flatten().nonzero()[:, 0]
        starts = torch.tensor([0, *accumulate(lengths)], dtype=torch.int32)

        def upload(tensor: Tensor) -> Tensor:
            if device.type == "cuda":  # from pinned memory, the copy waits for no earlier batch
                return tensor.pin_memory().to(device, non_blocking=True)
            return tensor.to(device)

        return cls(lengths, padded[mask], *map(upload, (padded, mask, slots, starts)))

    def pack(self, rectangle: Tensor) -> Tensor:
        """[texts, longest, ...] to [tokens, ...]"""
        return rectangle.flatten(0, 1).index_select(0, self.slots)

    def unpack(self, packed: Tensor) -> Tensor:
        """[tokens, ...] to [texts, longest, ...], with zeros for padding"""
        rectangle = packed.new_zeros(self.padded.numel(), *packed.shape[1:])
        rectangle.index_copy_(0, self.slots, packed)
        return rectangle.view(*self.padded.shape, *packed.shape[1:])
