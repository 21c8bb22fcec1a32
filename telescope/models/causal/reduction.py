"""Reduces two models' logits to token statistics, a tile of the vocabulary at a time."""

import math
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

TileSums = Callable[[Tensor, Tensor], Tensor]

_TOKENS_IN_CACHE = 256  # of a CPU, with their logits and three more such arrays
_LOG2_E = math.log2(math.e)


def tile_sums(observer: Tensor, performer: Tensor) -> Tensor:
    """[7, tokens]: each model's top logit, its mass below that, and three expected logits."""
    if observer.is_cpu and len(observer) > _TOKENS_IN_CACHE:
        pieces = (each.split(_TOKENS_IN_CACHE) for each in (observer, performer))
        return torch.cat(list(map(tile_sums, *pieces)), dim=1)
    observer, performer = observer.float(), performer.float()
    top_o, top_p = observer.amax(1), performer.amax(1)
    exp_o, exp_p = _exp_below(top_o, observer), _exp_below(top_p, performer)
    mass_o, mass_p, p_by_o = exp_o.sum(1), exp_p.sum(1), (exp_o * performer).sum(1)
    o_by_o, p_by_p = exp_o.mul_(observer).sum(1), exp_p.mul_(performer).sum(1)
    return torch.stack([top_o, top_p, mass_o, mass_p, o_by_o, p_by_o, p_by_p])


def _exp_below(top: Tensor, logits: Tensor) -> Tensor:
    """A power of two takes a CPU half the time of `exp`."""
    return torch.add(-_LOG2_E * top[:, None], logits, alpha=_LOG2_E).exp2_()


def token_statistics(
    observer_tiles: Iterable[Tensor],
    performer_tiles: Iterable[Tensor],
    next_ids: Tensor,
    sums_of: TileSums = tile_sums,
) -> Tensor:
    """The rows of `TokenStatistics`, [5, tokens], in float32. Tiles are [tokens, any width]."""
    sums, start = [], 0
    picked = torch.zeros(2, len(next_ids), device=next_ids.device)
    for observer, performer in zip(observer_tiles, performer_tiles, strict=True):
        place = (next_ids - start).clamp(0, observer.shape[1] - 1)[:, None]
        here = torch.stack([observer.gather(1, place)[:, 0], performer.gather(1, place)[:, 0]])
        picked = torch.where(next_ids >= start, here.float(), picked)
        start += observer.shape[1]
        sums.append(sums_of(observer, performer))

    # Each is [tiles, tokens]. A tile's sums are relative to its own top logit.
    top_o, top_p, mass_o, mass_p, o_by_o, p_by_o, p_by_p = torch.stack(sums, dim=1)
    log_total_o = (top_o + mass_o.log()).logsumexp(0)
    log_total_p = (top_p + mass_p.log()).logsumexp(0)
    share_o, share_p = (top_o - log_total_o).exp(), (top_p - log_total_p).exp()
    return torch.stack(
        [
            log_total_p - picked[1],
            log_total_o - picked[0],
            log_total_p - (share_o * p_by_o).sum(0),
            log_total_p - (share_p * p_by_p).sum(0),
            log_total_o - (share_o * o_by_o).sum(0),
        ]
    )
