"""Faster GPU kernels. Each is used only if it agrees with the plain path on this device."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from telescope.errors import UserError
from telescope.models.batch_model import awaited
from telescope.models.causal.attention import variable_length
from telescope.models.causal.pair import Pair
from telescope.models.runtime import Runtime

_log = logging.getLogger(__name__)

# Model-written, and of unequal lengths, so that a kernel which mixes texts up is caught.
_CHECK_TEXTS = (
    "The market moves to the square on Saturdays, and the buses take the long way round until the"
    " stalls are cleared in the afternoon.",
    "Mañana llueve otra vez.",
    "Avui el tren ha arribat tard, però almenys hi havia seients.",
)
_TOLERANCE = 0.05  # nats a token, on average: more than 16-bit rounding, less than any real fault


def _varlen(pair: Pair) -> Pair:
    return replace(pair, attend=variable_length)


def _triton(pair: Pair) -> Pair:
    from telescope.models.causal.triton_reduction import fused_tile_sums

    return replace(pair, sums_of=fused_tile_sums)


OPTIONS: dict[str, Callable[[Pair], Pair]] = {"varlen": _varlen, "triton": _triton}
_NONE = "none"


def check_names(options: Sequence[str]) -> None:
    for option in options:
        if option not in (*OPTIONS, _NONE):
            raise UserError(
                f"{option!r} is not a GPU option. Set TELESCOPE_GPU_OPTIONS to {_NONE} or some of:"
                f" {', '.join(OPTIONS)}."
            )


def chosen_options(named: Sequence[str], runtime: Runtime) -> list[str]:
    """Unless some are named, a card gets all that its float type allows."""
    if named or not runtime.is_cuda:
        return [option for option in named if option != _NONE]
    return [option for option in OPTIONS if option != "varlen" or runtime.dtype.itemsize == 2]


def with_options(plain: Pair, options: Sequence[str]) -> Pair:
    pair = plain
    for option in options:
        try:
            candidate = OPTIONS[option](pair)
            difference = _difference(plain, candidate)
        except Exception as error:  # a kernel can fail to import, to compile or to launch
            cause = next(iter(str(error).splitlines()), type(error).__name__)[:120]
            _log.warning("The GPU option %s is off: it does not run here (%s).", option, cause)
            continue
        if difference <= _TOLERANCE:
            pair = candidate
        else:
            _log.warning("The GPU option %s is off: it is wrong by %.3g.", option, difference)
    return pair


def _difference(plain: Pair, candidate: Pair) -> float:
    batch = [plain.tokenise(text) for text in _CHECK_TEXTS]
    results = zip(awaited(plain.run(batch)), awaited(candidate.run(batch)), strict=True)
    return float(np.max([np.abs(expected - found).mean(axis=1) for expected, found in results]))
