"""The device and float type that models run on."""

import logging
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from telescope.errors import UserError
from telescope.models.batch_model import Floats, Results

_log = logging.getLogger(__name__)

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
# Only torch's own CUDA allocator has an error class. The others are known by their words.
_OUT_OF_MEMORY = re.compile(
    "out of memory"  # CUDA and MPS
    "|allocate memory|not enough memory|bad_alloc"  # the CPU's allocator, mmap and C++
    "|_ALLOC(ATION)?_FAILED"  # cuBLAS and cuDNN
    "|could not create a (primitive|memory object)$",  # oneDNN
    re.MULTILINE,
)


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype

    @classmethod
    def choose(cls, device: str, dtype: str) -> "Runtime":
        return cls.each(device, dtype)[0]

    @classmethod
    def each(cls, devices: str, dtype: str) -> list["Runtime"]:
        """`auto` is every usable CUDA device in 16 bits, or else the CPU in float32."""
        names = devices.split(",")
        if devices == "auto":
            names = _usable_cards() or ["cpu"]
        return [cls._on(name.strip(), dtype) for name in names]

    @classmethod
    def _on(cls, device: str, dtype: str) -> "Runtime":
        try:
            place = torch.empty(0, device=device).device
        except (AssertionError, RuntimeError, ImportError):
            if device.startswith("cuda") and (cause := _why_cards_are_unusable()):
                raise UserError(f"The GPU cannot be used: {cause}") from None
            raise UserError(
                f"This machine has no device {device!r}. Set TELESCOPE_DEVICE to auto or cpu."
            ) from None
        if place.type == "cuda" and (cause := _why_it_has_no_kernels(place.index)):
            raise UserError(f"The GPU cannot be used: {cause}")
        if dtype == "auto" and place.type == "cuda":
            dtype = "bfloat16" if torch.cuda.get_device_capability(place)[0] >= 8 else "float16"
        elif dtype == "auto":
            dtype = "float32"
        if dtype not in _DTYPES:
            raise UserError(f"{dtype!r} is not a float type. Use auto, {', '.join(_DTYPES)}.")
        return cls(place, _DTYPES[dtype])

    @property
    def is_cuda(self) -> bool:
        return self.device.type == "cuda"

    @property
    def vocabulary_tile(self) -> int:
        """A CPU's tile of logits fits its cache. A GPU pays for each launch, so it takes few."""
        return 16_384 if self.is_cuda else 1024

    def memory_bytes(self) -> int:
        return torch.cuda.memory_reserved(self.device) if self.is_cuda else 0

    def download(self, tensor: Tensor, split: Callable[[Tensor], Iterable[Tensor]]) -> Results:
        """Each text's part of `tensor`. A GPU copies it to pinned memory, and is not waited for."""
        on_host = tensor.to("cpu", non_blocking=self.is_cuda)

        def parts() -> list[Floats]:
            return [part.numpy().copy() for part in split(on_host)]

        if not self.is_cuda:
            return parts()
        copied = torch.cuda.current_stream(self.device).record_event()

        def when_copied() -> list[Floats]:
            copied.synchronize()
            return parts()

        return when_copied


def _usable_cards() -> list[str]:
    if not torch.cuda.is_available():
        if cause := _why_cards_are_unusable():
            _log.warning("The models run on the CPU, since the GPU cannot be used: %s", cause)
        return []
    causes = [_why_it_has_no_kernels(index) for index in range(torch.cuda.device_count())]
    for cause in filter(None, causes):
        _log.warning("A GPU is left unused: %s", cause)
    return [f"cuda:{index}" for index, cause in enumerate(causes) if not cause]


def _why_it_has_no_kernels(index: int) -> str | None:
    """Torch calls such a card available, and fails at the first product.

    Kernels for `sm_80` run from 8.0 up to 8.9, those for `sm_90a` only on 9.0, and the driver
    compiles `compute_80` for any later card. ROCm's architectures have other names.
    """
    built = re.findall(r"(sm|compute)_(\d+)(\d)(a?)", " ".join(torch.cuda.get_arch_list()))
    card = torch.cuda.get_device_capability(index)

    def runs(kind: str, major: str, minor: str, is_exact: str) -> bool:
        first = int(major), int(minor)
        if is_exact:
            return card == first
        return card >= first and (kind == "compute" or card[0] == first[0])

    if not built or any(runs(*each) for each in built):
        return None
    return (
        f"this torch has no kernels for cuda:{index}, of compute capability {card[0]}.{card[1]}."
        " Install a torch that is built for it."
    )


def _why_cards_are_unusable() -> str | None:
    """None if there are none. Torch counts cards through NVML, which any driver answers."""
    if not torch.cuda.device_count():
        return None
    try:
        torch.cuda.init()
    except RuntimeError as error:
        cause = re.split(r"\.\s|\n", str(error))[0].rstrip(".")
        return (
            f"{cause}. This torch is built for CUDA {torch.version.cuda}: update the driver, or"
            " install a torch that is built for its CUDA."
        )
    return None


@contextmanager
def attention_kernels() -> Iterator[None]:
    """All but cuDNN's, which torch prefers on some cards, and which plans anew for each shape."""
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        yield


@contextmanager
def out_of_memory_as_memory_error() -> Iterator[None]:
    """So that code which knows no tensors can tell a full device from a broken one."""
    try:
        yield
    except (MemoryError, RuntimeError, OSError) as error:
        has_class = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not has_class and not _OUT_OF_MEMORY.search(str(error)):
            raise
        # The traceback holds the failed batch's tensors, and from Python 3.12 it is in a cycle.
        traceback.clear_frames(error.__traceback__)
        error.__traceback__ = None
        torch.cuda.empty_cache()
        raise MemoryError from error
