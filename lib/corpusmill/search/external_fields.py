"""Fields beside those of the index, which the `anchors` stage stores. They have no positions."""

from abc import ABC, abstractmethod

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, contiguous, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.graph.reader import require_links
from corpusmill.index.postings import NO_POSTINGS, UNIT_SHIFT, Postings
from corpusmill.index.reader import IndexReader
from corpusmill.index.tables import (
    ANCHOR_LENGTHS,
    ANCHOR_POSTINGS,
    LENGTHS,
    WEB_PAGES,
    WEB_POSTINGS,
)
from corpusmill.index.terms import Term
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import Table

ANCHOR = "anchor"
WEB_FIELDS = (ANCHOR, "headings", "url")


class ExternalFields(ABC):
    """Fields that are stored outside the index. They are numbered after those of the index."""

    totals: list[int]
    """The length of each, summed over the documents."""
    replaces: tuple[str, ...] = ()
    """Fields that `input.fields` may have put in the index, from the same text as one of these."""

    def __init__(
        self, snapshot: Snapshot, index: IndexReader, table: Table, columns: tuple[str, ...]
    ) -> None:
        self._index, self._tables = index, snapshot.tables("anchors")
        self.stored, self._columns = self._tables[table], columns
        snapshot.warn_if_behind("anchors")

    def postings(self, term: Term) -> Postings:
        chunks = self._index.cache.arrays_at(self.stored, term[0], self._as_arrays)
        if not chunks:
            return NO_POSTINGS
        stop, documents, counts = map(np.concatenate, zip(*chunks, strict=True))
        wanted = np.flatnonzero((stop == term[1]) & (documents >= 0))
        wanted = wanted[documents[wanted].argsort(kind="stable")]
        wanted = wanted[self._index.is_live(documents[wanted])]
        counts = counts[wanted]
        at, column = counts.nonzero()
        fields = (column + len(self._index.fields)).astype(np.int8)
        return Postings(documents[wanted[at]], fields, counts[at, column])

    def _as_arrays(self, rows: pa.Table) -> tuple[Array, ...]:
        """Return the stop flags, documents and counts of rows.

        A stage that is behind may name segments that are gone. Their documents are below 0.
        """
        segments = contiguous(rows["segment"]).dictionary_encode()
        firsts, gone = self._index.units.first_documents, -1 << UNIT_SHIFT
        known = [firsts.get(name, gone) for name in segments.dictionary.to_pylist()]
        documents = np.array(known)[to_numpy(segments.indices)] + to_numpy(rows["row"])
        counts = np.column_stack([to_numpy(rows[name]) for name in self._columns])
        return to_numpy(rows["stop"]), documents, counts

    def all_lengths_of(self, segment: Segment) -> Array:
        """Return the lengths of a segment's documents, with a column for every field."""
        first = self._index.units.first_documents[segment.name]
        own = self._index.units.column("field_lengths", first + np.arange(segment[LENGTHS].rows))
        return np.column_stack([own, *self._lengths_of(segment)])

    @abstractmethod
    def _lengths_of(self, segment: Segment) -> list[Array]: ...

    def _values(self, segment: Segment, table: Table, name: str) -> Array:
        """Read a column of a segment, or zeros if the stage has stored nothing of it."""
        stored = self._tables.part(segment.name)[table]
        return stored.array(name) if stored.rows else np.zeros(segment[LENGTHS].rows, np.int32)


class Anchors(ExternalFields):
    """The text of every link, as it stands."""

    def __init__(self, snapshot: Snapshot, index: IndexReader) -> None:
        require_links(snapshot, "no document has anchor text")
        super().__init__(snapshot, index, ANCHOR_POSTINGS, ("tf",))
        self.totals = [snapshot.manifest("anchors").output.stats["length"]]

    def _lengths_of(self, segment: Segment) -> list[Array]:
        return [self._values(segment, ANCHOR_LENGTHS, "length")]


class WebFields(ExternalFields):
    """Anchor text by votes, which has no length; the headings; and the words of the address."""

    replaces = WEB_FIELDS[1:]

    def __init__(self, snapshot: Snapshot, index: IndexReader) -> None:
        super().__init__(snapshot, index, WEB_POSTINGS, WEB_FIELDS)
        stats = snapshot.manifest("anchors").output.stats
        self.totals = [0, stats["headings"], stats["url"]]

    @staticmethod
    def are_in(snapshot: Snapshot) -> bool:
        """Tell whether a snapshot has these fields.

        The first version of the stage stored only anchor text.
        """
        return (
            "anchors" in snapshot.stages and snapshot.manifest("anchors").cache_key["version"] > 1
        )

    def _lengths_of(self, segment: Segment) -> list[Array]:
        headings, url = (self._values(segment, WEB_PAGES, name) for name in WEB_FIELDS[1:])
        return [np.zeros_like(url), headings, url]

    def entry_pages_of(self, segment: Segment) -> Array:
        return self._values(segment, WEB_PAGES, "is_entry_page")
