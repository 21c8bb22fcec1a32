"""The use of memory in processes that Telescope owns. A host that embeds it decides for itself."""

import gc
import sys

from telescope.models import heap

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MEGABYTE = 1024 * 1024
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def keep_freed_memory() -> None:
    """Else glibc hands each batch's tensors back to the kernel, and the next faults them in.

    Python also looks for cycles less often: each search walks all of torch.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if libc := heap.glibc():
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 * _MEGABYTE)


def release_freed_memory() -> None:
    """After models are dropped. Some hold cycles, and glibc keeps the holes that they leave."""
    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    heap.trim()
