"""Decoded row groups, and what is made of them, kept in a bounded memory for the next query."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from cachetools import LRUCache

from corpusmill.store.arrays import Array, contiguous, string_buffers, to_numpy
from corpusmill.store.reader import StoredTable
from corpusmill.store.table import DataFile

T = TypeVar("T")

_ENTRY_BYTES = 500


def _size_bytes(value: Any) -> int:
    if isinstance(value, tuple):
        return sum(map(_size_bytes, value))
    return _ENTRY_BYTES + (len(value) if isinstance(value, bytes) else getattr(value, "nbytes", 0))


class Pages:
    """Threads may share it. Files never change, so nothing here goes stale."""

    def __init__(self, limit_bytes: int) -> None:
        self._kept: LRUCache[Hashable, tuple[Any, int]] = LRUCache(limit_bytes, itemgetter(1))
        self._lock = threading.Lock()

    def keep(self, key: Hashable, make: Callable[..., T], *arguments: Any) -> T:
        """What `make` gives: arrays, or tuples of them."""
        with self._lock:
            try:
                return self._kept[key][0]
            except KeyError:
                pass
        value = make(*arguments)
        if (size := _size_bytes(value)) <= self._kept.maxsize:
            with self._lock:
                self._kept[key] = value, size
        return value

    def numbers(self, stored: StoredTable, start: int, stop: int) -> list[list[Array]]:
        """The columns of some rows of a numeric table in one file, a row group at a time."""
        file, size, pieces = stored.files[0], stored.table.group_rows, []
        for group in range(start // size, (stop - 1) // size + 1):
            low, high = max(start - group * size, 0), stop - group * size
            columns = self.keep((file.path, group), _numbers, stored, file, group)
            pieces.append([column[low:high] for column in columns])
        return pieces

    def texts(self, stored: StoredTable, names: tuple[str, ...], row: int) -> list[str]:
        """Some string columns of a row of a table in one file. A null is empty."""
        file, (group, at) = stored.files[0], divmod(row, stored.table.group_rows)
        columns = self.keep((file.path, group, names), _texts, stored, file, group, names)
        return [data[offsets[at] : offsets[at + 1]].decode() for data, offsets in columns]

    def lookup(self, stored: StoredTable, text: str) -> Iterator[tuple[Any, ...]]:
        """The numbers in each row whose first column, the sorted one, holds this text."""
        wanted = text.encode()
        for file, group in stored.groups_between((text,), (text,)):
            data, offsets, numbers = self.keep((file.path, group), _keyed, stored, file, group)
            places, key = range(len(offsets) - 1), partial(_text_at, data, offsets)
            start = bisect_left(places, wanted, key=key)
            stop = bisect_right(places, wanted, start, key=key)
            yield from zip(*(column[start:stop].tolist() for column in numbers), strict=True)


def _cells(
    stored: StoredTable, file: DataFile, group: int, names: Sequence[str] | None = None
) -> tuple[pa.Array, ...]:
    return tuple(map(contiguous, stored.group(file, group, names).columns))


def _numbers(stored: StoredTable, file: DataFile, group: int) -> tuple[Array, ...]:
    return tuple(map(to_numpy, _cells(stored, file, group)))


def _buffers(texts: pa.Array) -> tuple[bytes, memoryview]:
    """Slicing these is several times as fast as asking Arrow for a value."""
    data, offsets = string_buffers(texts)
    return data.tobytes(), offsets.astype(np.int32).data


def _texts(
    stored: StoredTable, file: DataFile, group: int, names: Sequence[str]
) -> tuple[tuple[bytes, memoryview], ...]:
    return tuple(map(_buffers, _cells(stored, file, group, names)))


def _keyed(
    stored: StoredTable, file: DataFile, group: int
) -> tuple[bytes, memoryview, tuple[Array, ...]]:
    texts, *numbers = _cells(stored, file, group)
    return *_buffers(texts), tuple(map(to_numpy, numbers))


def _text_at(data: bytes, offsets: memoryview, at: int) -> bytes:
    return data[offsets[at] : offsets[at + 1]]
