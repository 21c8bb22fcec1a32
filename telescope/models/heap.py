"""Hands the holes in glibc's heap back to the kernel.

glibc cannot put an aligned block where one of the same size was. So tensors that come and go
wander over hundreds of megabytes, and every page that they touch stays resident.
"""

import ctypes
import mmap
import platform
from functools import cache
from pathlib import Path

_MOST_GROWTH = 128 * 1024 * 1024  # bytes: more than a usual batch needs, so that trims are rare

_after_last_trim = 0


@cache
def glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE


def trim() -> None:
    global _after_last_trim
    if library := glibc():
        library.malloc_trim(0)
        _after_last_trim = resident_bytes()


def trim_if_grown() -> None:
    if glibc() and resident_bytes() > _after_last_trim + _MOST_GROWTH:
        trim()
