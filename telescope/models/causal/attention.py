"""Causal attention over texts that lie end to end. All tensors are [tokens, heads, width]."""

from collections.abc import Callable
from functools import cache, partial
from inspect import signature

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from telescope.models.batch import TokenBatch

Attention = Callable[[Tensor, Tensor, Tensor, TokenBatch], Tensor]


def _causal(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """[texts, tokens, heads, width], in and out"""
    query, key, value = (part.transpose(1, 2) for part in (query, key, value))
    attended = scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=True)
    return attended.transpose(1, 2)


def text_by_text(query: Tensor, key: Tensor, value: Tensor, batch: TokenBatch) -> Tensor:
    """For a CPU, where a call costs little and padding a lot."""
    texts = zip(*(part[None].split(batch.lengths, 1) for part in (query, key, value)), strict=True)
    return torch.cat([_causal(*text)[0] for text in texts])


def as_rectangle(query: Tensor, key: Tensor, value: Tensor, batch: TokenBatch) -> Tensor:
    """One call for the batch. Padding is on the right, where causal attention needs no mask."""
    return batch.pack(_causal(*map(batch.unpack, (query, key, value))))


@cache
def _causal_varlen() -> Callable[..., object]:
    from torch.nn.attention.varlen import varlen_attn

    causal = partial(varlen_attn, window_size=(-1, 0))
    # Its kernel always takes fewer heads of keys. Newer releases must be told so.
    must_be_told = "enable_gqa" in signature(varlen_attn).parameters
    return partial(causal, enable_gqa=True) if must_be_told else causal


def variable_length(query: Tensor, key: Tensor, value: Tensor, batch: TokenBatch) -> Tensor:
    """One call and no padding, with Flash Attention. It needs CUDA, 16 bits and a recent torch."""
    starts, longest = batch.starts, max(batch.lengths)
    attended = _causal_varlen()(query, key, value, starts, starts, longest, longest)
    assert isinstance(attended, Tensor)
    return attended
