"""How a process of qagn's own allocates. The library leaves its caller's process alone."""

import ctypes
import os
import platform

_DASKS_TRIM_THRESHOLD = "65536"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # of glibc's mallopt


def keep_freed_memory() -> None:
    """glibc hands freed memory back, at once under Dask, so each batch faults it in anew. A user's setting stays."""
    if (
        platform.libc_ver()[0] == "glibc"
        and os.environ.get("MALLOC_TRIM_THRESHOLD_") in (None, _DASKS_TRIM_THRESHOLD)
        and "MALLOC_MMAP_THRESHOLD_" not in os.environ
    ):
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
