"""A table with a row for each input file, of which a task reads only the pages that it needs."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, to_numpy
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.store.storage import Storage

_PAGE_ROWS = 1 << 14


@dataclass(frozen=True)
class NumberedFiles:
    """Files are numbered in the order of their locations. The number after the last is no file."""

    schema: pa.Schema
    pages: list[ScratchRows]
    first_locations: list[str]

    @classmethod
    def of(cls, scratch: Storage, rows: pa.Table) -> "NumberedFiles":
        """The rows have a column `location`, and may come in any order."""
        rows, starts = rows.sort_by("location"), range(0, len(rows), _PAGE_ROWS)
        pages = [save(scratch, [rows.slice(start, _PAGE_ROWS)]) for start in starts]
        firsts = [rows["location"][start].as_py() for start in starts]
        return cls(rows.schema, list(filter(None, pages)), firsts)

    @property
    def rows(self) -> int:
        return sum(page.rows for page in self.pages)

    def numbers(self, locations: Column) -> Array:
        distinct = pc.unique(locations).drop_null().to_pylist()
        pages = {bisect_right(self.first_locations, location) - 1 for location in distinct}
        rows, numbers = self._read(sorted(pages - {-1}))
        places = pc.index_in(locations, contiguous(rows["location"])).fill_null(len(rows))
        return np.append(numbers, self.rows)[to_numpy(places)]

    def take(self, numbers: Array) -> pa.Table:
        """The row of each number, with nulls for one that is no file."""
        is_file = (numbers >= 0) & (numbers < self.rows)
        rows, held = self._read(np.unique(numbers[is_file] // _PAGE_ROWS).tolist())
        return rows.take(pa.array(np.searchsorted(held, numbers), mask=~is_file))

    def _read(self, pages: list[int]) -> tuple[pa.Table, Array]:
        """The rows of these pages, and their numbers."""
        rows = pa.concat_tables([self.schema.empty_table(), *(_page(self.pages[n]) for n in pages)])
        numbers = np.array(pages, np.int64)[:, None] * _PAGE_ROWS + np.arange(_PAGE_ROWS)
        return rows, numbers.ravel()[: len(rows)]


@lru_cache(maxsize=16)
def _page(page: ScratchRows) -> pa.Table:
    return pa.concat_tables(page.batches())
