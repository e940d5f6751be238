"""The words that get vectors. A word's row in a model is its index among them in byte order."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow, to_lists, to_numpy
from corpusmill.engine.scratch import ScratchArray
from corpusmill.pipeline.context import StageContext
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table
from corpusmill.store.writer import write_table
from corpusmill.text.tables import VOCABULARY
from corpusmill.vectors.tables import MARGINALS

NO_WORDS = "no word is common enough for a vector. Lower {}.min_count, or give more text."


@dataclass(frozen=True)
class Lexicon:
    vocabulary: StoredTable
    ids: ScratchArray
    counts: ScratchArray
    ranks: ScratchArray

    @classmethod
    def of(cls, scratch: Storage, vocabulary: StoredTable, chosen: Iterable[pa.Table]) -> "Lexicon":
        """`chosen` are rows of the vocabulary, in order."""
        found = [np.column_stack([to_numpy(r["id"]), to_numpy(r["count"])]) for r in chosen]
        ids, counts = np.vstack([np.empty((0, 2), np.int64), *found]).T
        ranks = np.argsort(np.argsort(-counts, kind="stable"))
        return cls(vocabulary, *(ScratchArray.of(scratch, each) for each in (ids, counts, ranks)))

    @classmethod
    def of_paired_words(cls, context: StageContext) -> "Lexicon":
        """A task collects the words that have co-occurrence counts."""
        scratch, vocabulary = context.scratch, context.inputs[VOCABULARY]

        def collect(marginals: StoredTable) -> "Lexicon":
            return cls.of(scratch, vocabulary, _rows_of(vocabulary, marginals.array("word")))

        return context.executor.map(collect, [context.inputs[MARGINALS]])[0]

    def __len__(self) -> int:
        return len(self.ids)

    def words(self, start: int = 0, stop: int | None = None) -> pa.ChunkedArray:
        return pa.concat_tables(_rows_of(self.vocabulary, self.ids.read(start, stop)))["word"]

    def write(self, storage: Storage, table: Table, start: int, vectors: Array) -> list[DataFile]:
        """A vector of zeros has no direction, so its word is left out."""
        stop = start + len(vectors)
        kept = np.count_nonzero(vectors, axis=1) > 0
        words, ranks = self.words(start, stop).filter(to_arrow(kept)), self.ranks.read(start, stop)
        chunks = np.array_split(vectors[kept], vectors.size // 2**30 + 1)  # offsets have 32 bits
        lists = pa.chunked_array(map(to_lists, chunks))
        return write_table(storage, table, word=words, rank=ranks[kept], vector=lists)


def _rows_of(vocabulary: StoredTable, ids: Array) -> Iterable[pa.Table]:
    step = 1 << 18
    for batch in filter(len, np.split(ids, np.flatnonzero(np.diff(ids // step)) + 1)):
        yield vocabulary.slice(batch[0], batch[-1] + 1).take(to_arrow(batch - batch[0]))
