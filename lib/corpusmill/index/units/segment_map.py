"""From the numbers that units give to documents, to the segments that store the rest of them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.index.units.reader import UnitReader
from corpusmill.store.concurrency import read_each
from corpusmill.store.reader import StoredTable
from corpusmill.store.row_group_cache import RowGroupCache
from corpusmill.store.table_set import Tables


class SegmentMap:
    """Finds the segments of documents. It looks up their files only once a query needs them."""

    def __init__(self, units: UnitReader, tables: Tables, cache: RowGroupCache) -> None:
        self._units, self._tables, self._cache = units, tables, cache
        self._segments: dict[str, Segment] = {}
        self._documents: dict[str, StoredTable] = {}

    def __iter__(self) -> Iterator[tuple[int, Segment]]:
        """Yield the number of each segment's first document, and the segment."""
        return ((first, self._named(name)) for name, first in self._units.first_documents.items())

    def _named(self, name: str) -> Segment:
        if name not in self._segments:
            self._segments[name] = Segment(name, self._tables.part(name))
        return self._segments[name]

    def _places(self, documents: Sequence[int]) -> tuple[list[str], list[int]]:
        names, firsts = self._units.segment_starts
        numbers = firsts.searchsorted(documents, "right") - 1
        rows = documents - firsts[numbers]
        return [names[number] or "" for number in numbers.tolist()], rows.tolist()

    def locate(self, documents: Sequence[int]) -> list[tuple[Segment, int]]:
        """Return the segment of each document, and its row there."""
        names, rows = self._places(documents)
        return list(zip(map(self._named, names), rows, strict=True))

    def stored(self, documents: Sequence[int]) -> list[tuple[StoredTable, int]]:
        """Locate documents as `locate` does, but open only each segment's table `documents`."""
        names, rows = self._places(documents)
        if new := list({*names} - self._documents.keys()):
            self._documents.update(zip(new, self._tables.parts_of(DOCUMENTS, new), strict=True))
        return list(zip(map(self._documents.__getitem__, names), rows, strict=True))

    def split(self, documents: Array) -> list[tuple[int, Segment, Array]]:
        """Split sorted documents by segment.

        Each entry has the number of a segment's first document, the segment, and their rows in it.
        """
        names, firsts = self._units.segment_starts
        cuts = np.append(documents.searchsorted(firsts), len(documents))
        held = (cuts[1:] != cuts[:-1]).nonzero()[0]
        spans = zip(
            held.tolist(),
            firsts[held].tolist(),
            cuts[held].tolist(),
            cuts[held + 1].tolist(),
            strict=True,
        )
        return [
            (first, self._named(names[number] or ""), documents[start:end] - first)
            for number, first, start, end in spans
        ]

    def values(self, load: Callable[[Segment], Array], documents: Array) -> Array:
        """Read the values at one or more sorted documents. `load` gives a whole segment's."""

        def at_rows(item: tuple[int, Segment, Array]) -> Array:
            _, segment, rows = item
            return self._cache.keep((load, segment.name), load, segment).take(rows, 0)

        return np.concatenate(read_each(self._tables.storage, at_rows, self.split(documents)))
