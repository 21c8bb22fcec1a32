"""A setting for processes that Telescope owns. A host that embeds it decides for itself."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MEGABYTE = 1024 * 1024


def keep_freed_memory() -> None:
    """Else glibc hands each batch's tensors back to the kernel, and the next faults them in."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 * _MEGABYTE)
