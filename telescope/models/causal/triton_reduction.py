"""`tile_sums` as one Triton kernel, which reads each logit once and keeps no float32 copy."""

import torch
import triton
import triton.language as tl
from torch import Tensor

_BLOCK = 1024


@triton.jit  # type: ignore[untyped-decorator]
def _sum_row(  # type: ignore[no-untyped-def]
    observer, performer, sums, step_o, step_p, rows, WIDTH: tl.constexpr, BLOCK: tl.constexpr
):
    row = tl.program_id(0).to(tl.int64)
    top_o = tl.full([BLOCK], -1e30, tl.float32)
    top_p = tl.full([BLOCK], -1e30, tl.float32)
    mass_o = tl.zeros([BLOCK], tl.float32)
    mass_p = tl.zeros([BLOCK], tl.float32)
    o_by_o = tl.zeros([BLOCK], tl.float32)
    p_by_o = tl.zeros([BLOCK], tl.float32)
    p_by_p = tl.zeros([BLOCK], tl.float32)
    # Each lane keeps its own running top, and rescales its sums when that rises.
    for start in range(0, WIDTH, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        inside = columns < WIDTH
        o = tl.load(observer + row * step_o + columns, inside, other=0.0).to(tl.float32)
        p = tl.load(performer + row * step_p + columns, inside, other=0.0).to(tl.float32)
        next_o = tl.where(inside, tl.maximum(top_o, o), top_o)
        next_p = tl.where(inside, tl.maximum(top_p, p), top_p)
        kept_o, kept_p = tl.exp(top_o - next_o), tl.exp(top_p - next_p)
        exp_o = tl.exp(tl.where(inside, o - next_o, -1e30))
        exp_p = tl.exp(tl.where(inside, p - next_p, -1e30))
        mass_o, mass_p = mass_o * kept_o + exp_o, mass_p * kept_p + exp_p
        o_by_o = o_by_o * kept_o + exp_o * o
        p_by_o = p_by_o * kept_o + exp_o * p
        p_by_p = p_by_p * kept_p + exp_p * p
        top_o, top_p = next_o, next_p

    highest_o, highest_p = tl.max(top_o, 0), tl.max(top_p, 0)
    share_o, share_p = tl.exp(top_o - highest_o), tl.exp(top_p - highest_p)
    tl.store(sums + row, highest_o)
    tl.store(sums + rows + row, highest_p)
    tl.store(sums + 2 * rows + row, tl.sum(mass_o * share_o, 0))
    tl.store(sums + 3 * rows + row, tl.sum(mass_p * share_p, 0))
    tl.store(sums + 4 * rows + row, tl.sum(o_by_o * share_o, 0))
    tl.store(sums + 5 * rows + row, tl.sum(p_by_o * share_o, 0))
    tl.store(sums + 6 * rows + row, tl.sum(p_by_p * share_p, 0))


def fused_tile_sums(observer: Tensor, performer: Tensor) -> Tensor:
    """A row's logits must be adjacent in memory, as those of a product or of its slice are."""
    rows, width = observer.shape
    sums = torch.empty(7, rows, dtype=torch.float32, device=observer.device)
    with torch.cuda.device_of(observer):  # Triton launches on the current card
        steps = observer.stride(0), performer.stride(0)
        _sum_row[(rows,)](observer, performer, sums, *steps, rows, WIDTH=width, BLOCK=_BLOCK)
    return sums
