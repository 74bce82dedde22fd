"""Keeping freed memory at hand."""

import ctypes
import platform
from functools import cache

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # their numbers in glibc's malloc.h


@cache
def keep_freed_memory() -> None:
    """Have the C library keep up to 256 MB of freed memory, for the rest of the process.

    Otherwise it hands each update's tensors back to Linux, and the next update waits for fresh pages.
    """
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(MMAP_THRESHOLD, 32 << 20)
        set_option(TRIM_THRESHOLD, 256 << 20)
