"""A linear layer for inference only."""

import torch
from torch import Tensor, nn

from telescope.models.runtime import Runtime

_TYPICAL_ROWS = 512


class Projection(nn.Module):
    """On a CPU the weight is laid out once for oneDNN, where `nn.Linear` does so at each call."""

    def __init__(self, weight: Tensor, bias: Tensor | None, runtime: Runtime) -> None:
        super().__init__()
        weight = weight.detach().to(runtime.device, runtime.dtype).contiguous()
        self._bias = None if bias is None else bias.detach().to(runtime.device, runtime.dtype)
        self._weight = weight
        if _has_onednn(runtime):
            self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)

    def forward(self, states: Tensor) -> Tensor:
        if not self._weight.is_mkldnn:
            return nn.functional.linear(states, self._weight, self._bias)
        projected: Tensor = torch.ops.mkldnn._linear_pointwise(
            states, self._weight, self._bias, "none", [], ""
        )
        return projected


def _has_onednn(runtime: Runtime) -> bool:
    if runtime.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    if runtime.dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return runtime.dtype == torch.float32
