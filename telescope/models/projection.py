"""A linear layer for inference only."""

import mmap
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from telescope.models.runtime import Runtime

_TYPICAL_ROWS = 512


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
        self._weight = weight
        if suits_onednn(runtime):
            self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)

    def forward(self, states: Tensor) -> Tensor:
        if not self._weight.is_mkldnn:
            return nn.functional.linear(states, self._weight, self._bias)
        projected: Tensor = torch.ops.mkldnn._linear_pointwise(
            states, self._weight, self._bias, "none", [], ""
        )
        return projected


def suits_onednn(runtime: Runtime) -> bool:
    if runtime.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    if runtime.dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    # With narrower vectors, `linear` is as fast or faster.
    return runtime.dtype == torch.float32 and torch.backends.cpu.get_cpu_capability() == "AVX512"
