"""A linear layer in 8-bit integers. Each token has its own scale, so its batch does not matter."""

import math
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from telescope.models.projection import Projection
from telescope.models.runtime import Runtime

# Seven bits: without VNNI, a CPU adds two products in 16 bits, and more would overflow.
_WEIGHT_LEVELS, _STATE_LEVELS = 63, 127
_ZERO = 128  # a state's zero, as an unsigned byte
_ROTATED_TOGETHER = 64

Product = Callable[[Tensor], Tensor]


class Int8Projection:
    """A few dimensions of a state dwarf the rest, and would leave the others no levels.

    So states and weights are first turned by one rotation, which spreads those dimensions over
    their neighbours and leaves the product as it was.
    """

    def __init__(self, weight: Tensor, bias: Tensor, runtime: Runtime) -> None:
        rotation = _hadamard(math.gcd(_ROTATED_TOGETHER, weight.shape[1]))
        levels, scales = _rounded(weight, rotation, _WEIGHT_LEVELS)
        self._rotation, self._bias = rotation.to(runtime.device), bias.to(runtime.device)
        if runtime.device.type == "cpu" and has_integer_product():
            self._product = _integer_product(levels, scales[:, 0])
        else:  # the same numbers, multiplied as floats
            project = Projection(levels * scales, None, runtime)
            self._product = lambda states: project(states.to(runtime.dtype)).float()

    def __call__(self, states: Tensor) -> Tensor:
        """[tokens, width], in float32"""
        levels, scales = _rounded(states, self._rotation, _STATE_LEVELS)
        product = self._product(levels)
        return torch.addcmul(self._bias, product, scales, out=product)


def _rounded(rows: Tensor, rotation: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """The rotated rows as whole numbers up to `most`, and each row's scale."""
    turned = (rows.reshape(-1, len(rotation)) @ rotation).view(rows.shape)
    largest = torch.maximum(turned.amax(1, keepdim=True), -turned.amin(1, keepdim=True))
    scales = largest.clamp_min_(1e-12) / most
    return turned.div_(scales).round_(), scales


def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / math.sqrt(size)


def _integer_product(levels: Tensor, scales: Tensor) -> Product:
    """The only use of these private operators."""
    packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), [512, levels.shape[1]])
    zeros = torch.zeros(len(scales), dtype=torch.long)
    float_output: tuple[object, ...] = 1.0, 0, torch.float32, "none", [], ""

    def product(states: Tensor) -> Tensor:
        # Through int8, which converts several times faster. Flipping the top bit adds 128.
        unsigned = states.to(torch.int8).view(torch.uint8).bitwise_xor_(_ZERO)
        found: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, _ZERO, packed, scales, zeros, None, *float_output
        )
        return found

    return product


@cache
def has_integer_product() -> bool:
    """Whether this torch and this CPU get the largest products right."""
    levels = torch.full((16, 64), float(_WEIGHT_LEVELS))
    states = torch.full((4, 64), float(_STATE_LEVELS))
    try:
        return torch.equal(_integer_product(levels, torch.ones(16))(states), states @ levels.T)
    except (AttributeError, RuntimeError):
        return False
