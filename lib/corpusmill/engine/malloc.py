"""How glibc's `malloc` treats the memory that a worker frees. Other C libraries are left alone."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

_SETTINGS = {"hugetlb": 1, "mmap_threshold": 32 << 20, "trim_threshold": 256 << 20, "arena_max": 1}
"""A task frees and takes large arrays all the time. Kept, and in huge pages, few pages fault.

Threads share one arena, since `malloc_trim` cannot release the top of any other.
"""
GLIBC_TUNABLES = ":".join(f"glibc.malloc.{name}={value}" for name, value in _SETTINGS.items())

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

_libc = ctypes.CDLL(None)
_is_glibc = hasattr(_libc, "malloc_trim")


def trim_heap() -> None:
    """Give freed memory back to the system."""
    if _is_glibc:
        _libc.malloc_trim(0)


@contextmanager
def freed_memory_kept() -> Iterator[None]:
    """Keep freed memory for a loop that takes the same large arrays, and would fault each page."""
    if not _is_glibc:
        yield
        return
    _libc.mallopt(_M_MMAP_THRESHOLD, _SETTINGS["mmap_threshold"])
    _libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
    try:
        yield
    finally:
        _libc.mallopt(_M_TRIM_THRESHOLD, _SETTINGS["trim_threshold"])
        trim_heap()
