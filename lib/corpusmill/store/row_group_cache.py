"""Decoded row groups, and what is made of them, kept in a bounded memory for the next query."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column, string_buffers, to_numpy
from corpusmill.store.bounded_cache import BoundedCache
from corpusmill.store.reader import Names, StoredTable
from corpusmill.store.table import DataFile

T = TypeVar("T")
_Keyed = tuple[list[bytes], tuple[Array, ...]]
Row = tuple[Any, ...]

LAST_CHARACTER = chr(0x10FFFF)
_READS_BEFORE_READING_AHEAD = 256
"""More than a usual query needs, so that a single search reads only its own row groups."""
_BYTES_AT_ONCE, _LEAST_GROUPS_AT_ONCE = 32 << 20, 16


class RowGroupCache(BoundedCache):
    def __init__(self, limit_bytes: int) -> None:
        super().__init__(limit_bytes)
        self._reads = 0

    def numbers(self, stored: StoredTable, start: int, stop: int) -> list[list[Array]]:
        """The columns of some rows of a numeric table in one file, a row group at a time."""
        size, chunks = stored.table.group_rows, []
        groups = range(start // size, (stop - 1) // size + 1)
        read = self._read_together(stored, groups) if len(groups) > 1 else {}
        for group in groups:
            low, high = max(start - group * size, 0), stop - group * size
            columns = read.get(group) or self.numeric_group(stored, group)
            chunks.append([column[low:high] for column in columns])
        return chunks

    def _read_together(self, stored: StoredTable, groups: range) -> dict[int, tuple[Array, ...]]:
        """Those that are not cached, in one read."""
        file, size = stored.files[0], stored.table.group_rows
        missing = [group for group in groups if (file.path, group, None) not in self._kept]
        if len(missing) < 2:
            return {}
        rows = stored.unmasked().groups(file, missing)
        # Each is copied, or it would keep the memory of all.
        return {
            group: self._add(
                (file.path, group, None), tuple(map(np.copy, _numbers(rows.slice(at * size, size))))
            )
            for at, group in enumerate(missing)
        }

    def numeric_group(self, stored: StoredTable, group: int) -> tuple[Array, ...]:
        file = stored.files[0]
        return self.keep((file.path, group, None), self._read, _numbers, stored, file, group)

    def texts(self, stored: StoredTable, names: tuple[str, ...], row: int) -> list[str]:
        """Some string columns of a row of a table in one file. A null is empty."""
        file, (group, at) = stored.files[0], divmod(row, stored.table.group_rows)
        key = (file.path, group, names)
        columns = self.keep(key, self._read, _texts, stored, file, group, names)
        return [data[offsets[at] : offsets[at + 1]].decode() for data, offsets in columns]

    def lookup(self, stored: StoredTable, text: str, names: Names = None) -> list[Row]:
        """The numbers in each row whose first column, the sorted one, holds this text."""
        return [row for _, row in self.lookup_each(stored, [text], names)]

    def lookup_each(
        self, stored: StoredTable, texts: Iterable[str], names: Names = None
    ) -> Iterator[tuple[str, Row]]:
        """As `lookup`, each row after its text. Texts that come sorted are found sooner."""
        for text, _, (_, numbers), rows in self._spans(stored, texts, "", _keyed, names):
            for row in rows:
                yield text, tuple([column.item(row) for column in numbers])

    def arrays_at(
        self, stored: StoredTable, text: str, convert: Callable[[pa.Table], tuple[Array, ...]]
    ) -> list[list[Array]]:
        """As `lookup`, a row group at a time, in the arrays that `convert` makes of rows."""
        spans = self._spans(stored, [text], "", lambda rows: (_listed(rows[0]), convert(rows)))
        return [
            [array[rows.start : rows.stop] for array in arrays] for _, _, (_, arrays), rows in spans
        ]

    def numbered_row(self, stored: StoredTable, text: str) -> Row | None:
        """As `lookup` in a table in one file: the first such row's number, and then its numbers."""
        for _, group, (_, numbers), rows in self._spans(stored, [text], "", _keyed):
            row = group * stored.table.group_rows + rows.start
            return row, *(column.item(rows.start) for column in numbers)
        return None

    def starting_with(
        self, stored: StoredTable, prefixes: Iterable[str], most: float = math.inf
    ) -> dict[str, list[Row]]:
        """By prefix, the text and the numbers in each row whose first column starts so.

        If there are more than `most` in all, none is returned.
        """
        found: dict[str, list[Row]] = {}
        for prefix, _, group, rows in self._spans(stored, prefixes, LAST_CHARACTER, _keyed):
            most -= len(rows)
            if most < 0:
                return {}
            (texts, numbers), span = group, slice(rows.start, rows.stop)
            columns = map(bytes.decode, texts[span]), *[each[span].tolist() for each in numbers]
            found.setdefault(prefix, []).extend(zip(*columns, strict=True))
        return found

    def _spans(
        self,
        stored: StoredTable,
        texts: Iterable[str],
        ending: str,
        decode: Callable[[pa.Table], _Keyed],
        names: Names = None,
    ) -> Iterator[tuple[str, int, _Keyed, range]]:
        """The rows from each text to that with the `ending`, a row group at a time.

        They come after the text, the group's number and the decoded group.
        """
        last: tuple[int, _Keyed] | None = None
        for text in texts:
            low, high = text.encode(), (text + ending).encode()
            if last and last[1][0][0] < low and high < last[1][0][-1]:
                groups: Iterable[tuple[int, _Keyed]] = (last,)
            else:
                groups = self._groups_between(stored, text, text + ending, decode, names)
            for last in groups:
                keys = last[1][0]
                start = bisect_left(keys, low)
                if start < len(keys) and keys[start] <= high:
                    yield text, *last, range(start, bisect_right(keys, high, start))

    def _groups_between(
        self,
        stored: StoredTable,
        low: str,
        high: str,
        decode: Callable[[pa.Table], _Keyed],
        names: Names,
    ) -> Iterator[tuple[int, _Keyed]]:
        for file, group in stored.groups_between((low,), (high,)):
            key = (file.path, group, names)
            yield group, self.keep(key, self._read, decode, stored, file, group, names)

    def _read(
        self,
        decode: Callable[[pa.Table], T],
        stored: StoredTable,
        file: DataFile,
        group: int,
        names: Names = None,
    ) -> T:
        """Opening a file costs more than decoding a group, so a busy reader keeps its neighbours.

        They fill only the first half of the memory. From object storage each would cost a request.
        """
        self._reads += 1
        busy = self._reads > _READS_BEFORE_READING_AHEAD
        if busy and stored.storage.is_local and 2 * self._size_bytes < self.limit_bytes:
            size = stored.table.group_rows
            fitting = min(_BYTES_AT_ONCE, self.limit_bytes // 16) * file.rows // file.plain_bytes
            count = max(fitting // size, _LEAST_GROUPS_AT_ONCE)
            first = group - group % count
            rows = stored.only([file]).slice(first * size, (first + count) * size, names)
            for number, start in enumerate(range(0, len(rows), size), first):
                if number != group and 2 * self._size_bytes < self.limit_bytes:
                    self._add((file.path, number, names), decode(rows.slice(start, size)))
            return decode(rows.slice((group - first) * size, size))
        return decode(stored.group(file, group, names))


def _numbers(rows: pa.Table) -> tuple[Array, ...]:
    return tuple(map(to_numpy, rows.columns))


def _buffers(texts: Column) -> tuple[bytes, memoryview]:
    """Slicing these is several times as fast as asking Arrow for a value."""
    data, offsets = string_buffers(texts)
    return data.tobytes(), offsets.astype(np.int32).data


def _texts(rows: pa.Table) -> tuple[tuple[bytes, memoryview], ...]:
    return tuple(map(_buffers, rows.columns))


def _keyed(rows: pa.Table) -> _Keyed:
    texts, *numbers = rows.columns
    return _listed(texts), tuple(map(to_numpy, numbers))


def _listed(texts: Column) -> list[bytes]:
    """Splitting at a byte that UTF-8 never has is several times as fast as asking Arrow."""
    data, offsets = string_buffers(texts)
    return np.insert(data, offsets[1:-1], 0xFF).tobytes().split(b"\xff")
