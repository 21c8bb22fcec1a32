"""A batch of token sequences, both packed end to end and padded to a rectangle."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from telescope.stages import TokenIds


@dataclass(frozen=True)
class TokenBatch:
    """Padding is on the right and is known by length, never by token id."""

    lengths: list[int]
    padded: Tensor  # [texts, longest]
    mask: Tensor  # [texts, longest]
    slots: Tensor  # [tokens]: each token's place in the flattened rectangle

    @classmethod
    def of(
        cls, sequences: Sequence[TokenIds], device: torch.device, pad_id: int = 0
    ) -> "TokenBatch":
        lengths = [len(ids) for ids in sequences]
        padded = pad_sequence([torch.tensor(ids) for ids in sequences], True, pad_id)
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        slots = mask.flatten().nonzero()[:, 0]
        return cls(lengths, padded.to(device), mask.to(device), slots.to(device))

    def pack(self, rectangle: Tensor) -> Tensor:
        """[texts, longest, ...] to [tokens, ...]"""
        return rectangle.flatten(0, 1).index_select(0, self.slots)

    def unpack(self, packed: Tensor) -> Tensor:
        """[tokens, ...] to [texts, longest, ...], with zeros for padding"""
        rectangle = packed.new_zeros(self.padded.numel(), *packed.shape[1:])
        return rectangle.index_copy_(0, self.slots, packed).unflatten(0, self.padded.shape)


def padding_of(sequences: Sequence[TokenIds]) -> int:
    return len(sequences) * max(map(len, sequences)) - sum(map(len, sequences))
