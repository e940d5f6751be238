"""The values that were last asked for, up to a number of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_ENTRY_BYTES = 500
_ITEM_BYTES = 56
"""What Python adds to each of a list of bytes."""


def _size_bytes(value: Any) -> int:
    if isinstance(value, tuple):
        return sum(map(_size_bytes, value))
    if isinstance(value, list):
        return _ENTRY_BYTES + _ITEM_BYTES * len(value) + sum(map(len, value))
    return _ENTRY_BYTES + (len(value) if isinstance(value, bytes) else getattr(value, "nbytes", 0))


class BoundedCache:
    """Threads may share it. Files never change, so nothing here goes stale."""

    def __init__(self, limit_bytes: int) -> None:
        # A query asks a hundred times, and cachetools takes several times as long to answer.
        self._kept = OrderedDict[Hashable, tuple[Any, int]]()
        self.limit_bytes, self._size_bytes = limit_bytes, 0
        self._making: dict[Hashable, threading.Lock] = {}
        self._lock = threading.Lock()

    def keep(self, key: Hashable, make: Callable[..., T], *arguments: Any) -> T:
        """Return the cached value, or else cache what `make` gives: bytes, arrays or tuples."""
        with self._lock:
            if kept := self._kept.get(key):
                self._kept.move_to_end(key)
                return kept[0]
            making = self._making.setdefault(key, threading.Lock())
        with making:  # a thread that wants the same waits for it, and sends no request of its own
            try:
                kept = self._kept.get(key)
                return kept[0] if kept else self._add(key, make(*arguments))
            finally:
                self._making.pop(key, None)

    @contextmanager
    def lending(self, size_bytes: int) -> Iterator[None]:
        """Keep so much less for a while, for the caller's own arrays."""
        with self._lock:
            self.limit_bytes -= size_bytes
            self._shrink()
        try:
            yield
        finally:
            with self._lock:
                self.limit_bytes += size_bytes

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
            self._size_bytes = 0

    def _add(self, key: Hashable, value: T) -> T:
        size = _size_bytes(value)
        with self._lock:
            if size <= self.limit_bytes and key not in self._kept:
                self._kept[key] = value, size
                self._size_bytes += size
                self._shrink()
        return value

    def _shrink(self) -> None:
        while self._kept and self._size_bytes > self.limit_bytes:
            self._size_bytes -= self._kept.popitem(last=False)[1][1]
