"""Cutting a stream of documents or links into segments."""

from abc import ABC, abstractmethod

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array
from corpusmill.corpus import tables
from corpusmill.kernels.jit import Int32s, kernel
from corpusmill.kernels.strings import byte_order, take
from corpusmill.store.records import fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table
from corpusmill.store.writer import write_table

LINK_BYTES = 8


class SegmentWriter(ABC):
    """Holds one segment in memory. `name` makes the names of its segments unique in the root."""

    def __init__(self, storage: Storage, name: str, limit_bytes: int) -> None:
        self._storage, self._name, self._limit_bytes = storage, name, limit_bytes
        self._size_bytes = 0
        self.files: list[DataFile] = []

    def flush(self) -> None:
        if self._size_bytes:
            self._segment = "s" + fingerprint([self._name, self._limit_bytes, len(self.files)])[:16]
            self._write_held()
        self._size_bytes = 0

    @abstractmethod
    def _write_held(self) -> None:
        """Write what is held, and let go of it."""

    def _grew(self, size_bytes: int) -> None:
        self._size_bytes += size_bytes
        if self._size_bytes >= self._limit_bytes:
            self.flush()

    def _write(self, table: Table, /, **columns: object) -> None:
        self.files += write_table(self._storage, table, self._segment, **columns)

    def _write_links(self, names: pa.Array, fallbacks: pa.Array, row: Array, ends: Array) -> None:
        """`ends` has a row for each link, with the codes of its source and target."""
        order, _ = byte_order(names)
        if fallbacks.null_count:
            order = order[np.bincount(ends.ravel(), minlength=len(names))[order] > 0]
        ranks = np.empty(len(names), np.int32)
        ranks[order] = np.arange(len(order))
        self._write(tables.LINK_NAMES, name=take(names, order), fallback=take(fallbacks, order))
        source, target = _recoded(ends.astype(np.int32, copy=False).ravel(), ranks)
        self._write(tables.LINKS, row=row, source=source, target=target)


@kernel
def _recoded(ends: Int32s, ranks: Int32s) -> Array:
    """Recode into a row of sources and one of targets. NumPy would widen each code to 64 bits."""
    sides = np.empty((2, len(ends) // 2), np.int32)
    for link in range(len(ends) // 2):
        sides[0, link] = ranks[np.uint32(ends[2 * link])]
        sides[1, link] = ranks[np.uint32(ends[2 * link + 1])]
    return sides
