"""The device and float type that models run on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from telescope.errors import UserError

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def choose(cls, device: str, dtype: str) -> "Runtime":
        """`auto` is a CUDA device in 16 bits where there is one, else the CPU in float32."""
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            place = torch.empty(0, device=device).device
        except (AssertionError, RuntimeError, ImportError):
            raise UserError(
                f"This machine has no device {device!r}. Set TELESCOPE_DEVICE to auto or cpu."
            ) from None
        if dtype == "auto" and place.type == "cuda":
            dtype = "bfloat16" if torch.cuda.get_device_capability(place)[0] >= 8 else "float16"
        elif dtype == "auto":
            dtype = "float32"
        if dtype not in _DTYPES:
            raise UserError(f"{dtype!r} is not a float type. Use auto, {', '.join(_DTYPES)}.")
        return cls(place, _DTYPES[dtype])

    def memory_bytes(self) -> int:
        return torch.cuda.memory_reserved(self.device) if self.device.type == "cuda" else 0


@contextmanager
def out_of_memory_as_memory_error() -> Iterator[None]:
    """So that code which knows no tensors can tell a full device from a broken one."""
    try:
        yield
    except RuntimeError as error:
        # The CPU allocator has no error class of its own.
        if isinstance(error, torch.OutOfMemoryError) or "allocate memory" in str(error):
            raise MemoryError from error
        raise
