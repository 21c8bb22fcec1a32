"""A linear layer in 8-bit integers. Each token has its own scale, so its batch does not matter.

A few dimensions of a state dwarf the rest, and would leave the others no levels. So states and
weights are first turned by one rotation, which spreads those dimensions over their neighbours and
leaves the product as it was.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache

import torch
from torch import Tensor

from telescope.models.heap import trim_if_grown
from telescope.models.projection import Projection, in_usual_rows
from telescope.models.runtime import Runtime

# Seven bits: without VNNI, a CPU adds two products in 16 bits, and more would overflow.
_WEIGHT_LEVELS, _STATE_LEVELS = 63, 127
_ZERO = 128  # a state's zero, as an unsigned byte
_ROTATED_TOGETHER = 64
_EXACT_LEVELS = 2**24 // _ROTATED_TOGETHER  # float32 adds so many such whole numbers exactly
# Added to this, a float32 is rounded to a whole number, which its lowest bits then hold.
_ROUNDER = 1.5 * 2**23

Step = Callable[[Tensor], Tensor]


def int8_projection(weight: Tensor, bias: Tensor | None, runtime: Runtime) -> Step:
    """Of [tokens, width]. With a bias, the result is in float32."""
    tiles = int8_tiles([weight], runtime)
    if bias is None:
        return lambda states: next(tiles(states))
    shift = bias.to(runtime.device)
    return lambda states: next(tiles(states)).float().add_(shift)


def int8_tiles(weights: Iterable[Tensor], runtime: Runtime) -> Callable[[Tensor], Iterator[Tensor]]:
    """One product for each weight, of states that are rounded once.

    With no integer product, as on a GPU, rounding the states would only cost time. The weights
    are still rounded, so that the results stay close.
    """
    rounded = (_as_bytes(_turned(weight.float()), _WEIGHT_LEVELS, torch.int8) for weight in weights)
    if runtime.device.type != "cpu" or not has_integer_product():
        floats = [Projection(_turned(levels * unit), None, runtime) for levels, unit in rounded]
        return lambda states: (each(states.to(runtime.dtype)) for each in floats)
    products = [_integer_product(levels, unit[:, 0]) for levels, unit in rounded]
    trim_if_grown()

    def project(states: Tensor) -> Iterator[Tensor]:
        # A sum that varied in its last bit with the batch could round to another level.
        fine_unit = _unit(states := states.float(), _EXACT_LEVELS)
        exact = (states / fine_unit).round_()
        levels, unit = _as_bytes(_turned(exact), _STATE_LEVELS, torch.uint8)
        levels, scales = in_usual_rows(levels), unit * fine_unit
        return (product(levels)[: len(scales)].mul_(scales) for product in products)

    return project


def _unit(rows: Tensor, most: int) -> Tensor:
    """What 1 stands for in each row, if its largest number is to be `most`."""
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return largest.clamp_min_(1e-12) / most


def _as_bytes(rows: Tensor, most: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """The rows as whole numbers up to `most`, and their unit. It overwrites `rows`."""
    unit, zero = _unit(rows, most), 0 if dtype.is_signed else _ZERO
    return rows.div_(unit).add_(_ROUNDER + zero).view(torch.int32).to(dtype), unit


def _turned(rows: Tensor) -> Tensor:
    """Twice gives the rows back."""
    rotation = _hadamard(math.gcd(_ROTATED_TOGETHER, rows.shape[1]))
    return (rows.reshape(-1, len(rotation)) @ rotation.to(rows.device)).view(rows.shape)


@cache
def _hadamard(size: int) -> Tensor:
    """The largest of 4, 16 or 64 rows that fits, since their entries are powers of two."""
    matrix = torch.ones(1, 1)
    while 4 * len(matrix) <= size:
        matrix = torch.kron(matrix, 0.5 - torch.eye(4))
    return matrix


def _integer_product(levels: Tensor, scales: Tensor) -> Step:
    """The only use of these private operators."""
    packed = torch.ops.onednn.qlinear_prepack(levels, [512, levels.shape[1]])
    zeros = torch.zeros(len(scales), dtype=torch.long)
    float_output: tuple[object, ...] = 1.0, 0, torch.float32, "none", [], ""

    def product(unsigned: Tensor) -> Tensor:
        found: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, _ZERO, packed, scales, zeros, None, *float_output
        )
        return found

    return product


@cache
def has_integer_product() -> bool:
    """Whether this torch and this CPU get the largest products right."""
    levels = torch.full((16, 64), _WEIGHT_LEVELS, dtype=torch.int8)
    states = torch.full((4, 64), _ZERO + _STATE_LEVELS, dtype=torch.uint8)
    try:
        found = _integer_product(levels, torch.ones(16))(states)
    except (AttributeError, RuntimeError):
        return False
    return torch.equal(found, (states.float() - _ZERO) @ levels.float().T)
