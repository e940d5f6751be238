"""The words that get vectors. A word's row in a model is its place among them in byte order."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow, to_lists, to_numpy
from corpusmill.engine.scratch import ScratchArray
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table
from corpusmill.store.writer import write_table

NO_WORDS = "no word is common enough for a vector. Lower {}.min_count, or give more text."


@dataclass(frozen=True)
class Lexicon:
    vocabulary: StoredTable
    ids: ScratchArray
    counts: ScratchArray
    ranks: ScratchArray

    @classmethod
    def of(cls, scratch: Storage, vocabulary: StoredTable, chosen: Iterable[pa.Table]) -> "Lexicon":
        """From rows of the vocabulary."""
        found = [np.column_stack([to_numpy(r["id"]), to_numpy(r["count"])]) for r in chosen]
        ids, counts = np.vstack([np.empty((0, 2), np.int64), *found]).T
        ranks = np.argsort(np.argsort(-counts, kind="stable"))
        return cls(vocabulary, *(ScratchArray.of(scratch, each) for each in (ids, counts, ranks)))

    @classmethod
    def paired(cls, scratch: Storage, vocabulary: StoredTable, marginals: StoredTable) -> "Lexicon":
        return cls.of(scratch, vocabulary, _rows_of(vocabulary, marginals.array("word")))

    def __len__(self) -> int:
        return len(self.ids)

    def words(self, start: int = 0, stop: int | None = None) -> pa.ChunkedArray:
        return pa.concat_tables(_rows_of(self.vocabulary, self.ids.read(start, stop)))["word"]

    def write(self, storage: Storage, table: Table, start: int, vectors: Array) -> list[DataFile]:
        """A vector of zeros has no direction, so its word is left out."""
        stop, kept = start + len(vectors), np.count_nonzero(vectors, axis=1) > 0
        words, ranks = self.words(start, stop).filter(to_arrow(kept)), self.ranks.read(start, stop)
        lists = pa.chunked_array(
            map(to_lists, np.array_split(vectors[kept], vectors.size // 2**30 + 1))
        )
        return write_table(storage, table, word=words, rank=ranks[kept], vector=lists)


def _rows_of(vocabulary: StoredTable, ids: Array) -> Iterable[pa.Table]:
    step = 1 << 18
    for some in filter(len, np.split(ids, np.flatnonzero(np.diff(ids // step)) + 1)):
        yield vocabulary.slice(some[0], some[-1] + 1).take(to_arrow(some - some[0]))
