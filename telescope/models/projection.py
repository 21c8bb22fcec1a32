"""Linear layers for inference only, on states of [tokens, width]."""

import mmap
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from telescope.models.runtime import Runtime

_TYPICAL_ROWS = 512
_FEWEST_ROWS = 32


def in_usual_rows(states: Tensor) -> Tensor:
    """With zeros added, up to one of a few numbers of rows: four between two powers of two.

    oneDNN compiles a kernel for each shape that it meets, and keeps a thousand of them.
    """
    step = max(_FEWEST_ROWS, 2 ** len(states).bit_length() // 8)
    missing = -len(states) % step
    return nn.functional.pad(states, (0, 0, 0, missing)) if missing else states


class OneDnn(NamedTuple):
    lay_out: Callable[[Tensor], Tensor]
    linear: Callable[[Tensor, Tensor, Tensor | None], Tensor]


@cache
def onednn(dtype: torch.dtype) -> OneDnn | None:
    """The only use of these private operators. None where they are missing, or wrong."""

    def lay_out(weight: Tensor) -> Tensor:
        laid_out: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
        return laid_out

    def linear(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        rows = in_usual_rows(states)
        product: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
        return product[: len(states)]

    states, weight = torch.arange(12, dtype=dtype).view(3, 4).split([1, 2])
    try:  # it also raises on a CPU that has no instructions for this type
        found = [linear(states, each, None) for each in (weight, lay_out(weight))]
    except (AttributeError, RuntimeError):
        return None
    right = all(torch.equal(each, states @ weight.T) for each in found)
    return OneDnn(lay_out, linear) if right else None


def suits_onednn(runtime: Runtime) -> bool:
    if runtime.device.type != "cpu" or runtime.dtype == torch.float16:
        return False
    # In float32 with narrower vectors, torch's usual product is as fast or faster.
    wide = runtime.dtype == torch.bfloat16 or torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and onednn(runtime.dtype) is not None


def stacked(weights: Sequence[Tensor], runtime: Runtime) -> Tensor:
    """A copy, since a view would keep the checkpoint mapped."""
    rows, width = [len(weight) for weight in weights], weights[0].shape[1]
    if suits_onednn(runtime):
        # It lives only until it is laid out anew, and on the heap it would leave a hole.
        pages = mmap.mmap(-1, sum(rows) * width * runtime.dtype.itemsize)
        copy = torch.frombuffer(pages, dtype=runtime.dtype).view(-1, width)
    else:
        copy = torch.empty(sum(rows), width, device=runtime.device, dtype=runtime.dtype)
    for part, weight in zip(copy.split(rows), weights, strict=True):
        part.copy_(weight)
    return copy


class Projection(nn.Module):
    """On a CPU that suits oneDNN, the weight is laid out for it once instead of at each call."""

    def __init__(self, weight: Tensor, bias: Tensor | None, runtime: Runtime) -> None:
        super().__init__()
        weight = weight.detach().to(runtime.device, runtime.dtype)
        self._bias = None if bias is None else bias.detach().to(weight, copy=True)
        kernels = onednn(runtime.dtype) if suits_onednn(runtime) else None
        self._weight = kernels.lay_out(weight) if kernels else weight
        self._linear = kernels.linear if kernels else nn.functional.linear

    def forward(self, states: Tensor) -> Tensor:
        return self._linear(states, self._weight, self._bias)


def stays_narrow(weight: Tensor, runtime: Runtime) -> bool:
    return runtime.device.type == "cpu" and weight.itemsize < runtime.dtype.itemsize


class NarrowProjection:
    """Holds a weight in its stored 16 bits, and widens it for each product.

    The result is the same and the memory is half. On a full batch, widening takes little time.
    """

    def __init__(
        self, weight: Tensor, runtime: Runtime, adapt: Callable[[Tensor], None] | None = None
    ) -> None:
        """`adapt` changes the widened copy, so that adapters can share the weight."""
        self._weight, self._dtype, self._adapt = weight, runtime.dtype, adapt
        kernels = onednn(runtime.dtype) if suits_onednn(runtime) else None
        self._linear = kernels.linear if kernels else nn.functional.linear

    def __call__(self, states: Tensor) -> Tensor:
        weight = self._weight.to(self._dtype)
        if self._adapt:
            self._adapt(weight)
        return self._linear(states, weight, None)
