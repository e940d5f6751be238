"""The whole index as a stream, of live documents only and without stop words."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, offsets_of, run_starts, to_arrow, to_numpy
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE
from corpusmill.index.postings import UNIT_SHIFT, TermCounts, live_counts, term_counts
from corpusmill.index.tables import IDF, LENGTHS, TERMS
from corpusmill.index.units.reader import UnitReader
from corpusmill.store.row_group_cache import RowGroupCache
from corpusmill.store.snapshot import Snapshot

BATCH_POSTINGS = 1 << 19
_VOCABULARY_GROUPS = 32
_TERM_TOTALS = pa.schema({"term": pa.string(), "df": pa.int64(), "cf": pa.int64()})


class LiveIndex:
    """Documents are numbered from 0 in the order of their segments, and terms in byte order."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._tables = kept_tables(snapshot, "idf", "index", "ingest")
        self._stats = snapshot.manifest("idf").output.stats
        self.documents: int = self._stats["documents"]
        self.tokens: int = self._stats["length"]
        self.segments = segments_with(self._tables, LENGTHS)
        self._hidden_terms = self._leave_out_hidden() if self._tables[LIVE].mask else None

    def _leave_out_hidden(self) -> pa.Table:
        """Take the documents that a mask hides from the totals, and return their df and cf."""
        chunks = [_TERM_TOTALS.empty_table()]
        for segment in self.segments:
            as_stored = segment.unmasked()
            if (hidden := as_stored.live() & ~segment.live()).any():
                self.documents -= int(hidden.sum())
                self.tokens -= int(segment[LENGTHS].array("length")[hidden].sum())
                counts = live_counts(as_stored)
                codes, _, tf = counts.take(hidden[counts.rows])
                terms = segment[TERMS].read(["term"])["term"].take(to_arrow(codes))
                df = np.ones(len(tf), np.int64)
                chunks.append(pa.table([terms, df, tf], schema=_TERM_TOTALS))
        return pa.concat_tables(chunks).group_by("term").aggregate([("df", "sum"), ("cf", "sum")])

    def vocabulary(self, *columns: str) -> Iterator[pa.Table]:
        """Yield rows of `idf`, in batches that are not empty."""
        wanted = ["stop", *columns] if self._hidden_terms is None else None
        for rows in self._tables[IDF].batches(wanted, _VOCABULARY_GROUPS):
            rows = rows.filter(pc.invert(rows["stop"]))
            if self._hidden_terms is not None:
                rows = _subtract(rows, self._hidden_terms)
            if len(rows):
                yield rows.select(columns)

    @cached_property
    def terms(self) -> int:
        return sum(map(len, self.vocabulary("df")))

    @cached_property
    def postings(self) -> int:
        """The number of pairs of a document and a term that it holds."""
        return sum(int(to_numpy(rows["df"]).sum()) for rows in self.vocabulary("df"))

    def find_terms(self, terms: Column) -> tuple[Array, Array]:
        """Return each term's number and df, or -1 and 0 if no live document holds it."""
        numbers, df, first = np.full(len(terms), -1), np.zeros(len(terms), np.int64), 0
        for rows in self.vocabulary("term", "df"):
            at = _index_in(terms, rows["term"])
            found = at >= 0
            numbers[found], df[found] = first + at[found], to_numpy(rows["df"])[at[found]]
            first += len(rows)
        return numbers, df

    def by_term(self) -> Iterator[tuple[pa.Table, TermCounts]]:
        """Yield batches of `idf` with their postings. A term is its row in the batch."""
        for rows in self.vocabulary("term", "df", "cf", "idf"):
            batches = offsets_of(to_numpy(rows["df"]))[:-1] // BATCH_POSTINGS
            for start, stop in pairwise([*np.flatnonzero(run_starts(batches)), len(rows)]):
                batch = rows.slice(start, stop - start)
                yield batch, self._postings_of(contiguous(batch["term"]))

    def _postings_of(self, terms: pa.Array) -> TermCounts:
        low, high = (terms[0].as_py(),), (terms[-1].as_py(),)
        chunks = []
        for each in self._units.ranges:
            if found := list(each.terms.scan(low, high)):
                lists = pa.concat_tables(found)
                wanted = np.where(to_numpy(lists["stop"]), -1, _index_in(lists["term"], terms))
                start, sizes = lists["first_posting"][0].as_py(), to_numpy(lists["postings"])
                postings = each.postings.slice(start, start + int(sizes.sum()), ["row", "tf"])
                counts = term_counts(postings, wanted, sizes)
                counts = counts._replace(rows=self._numbers[each.unit][counts.rows])
                chunks.append(counts.take((counts.terms >= 0) & (counts.rows >= 0)))
        counts = TermCounts(*map(np.concatenate, zip(*chunks, strict=True)))
        return counts.take(
            np.argsort(counts.terms.astype(np.int64) << 40 | counts.rows, kind="stable")
        )

    @cached_property
    def _units(self) -> UnitReader:
        return UnitReader(self._tables, RowGroupCache(0))

    @cached_property
    def _numbers(self) -> list[Array]:
        """For each unit, the document of each row; -1 if that is not live."""
        numbers = [np.full(rows, -1) for rows in self._units.rows]
        starts, first = self._units.first_documents, 0
        for segment in self.segments:
            unit, start = divmod(starts[segment.name], 1 << UNIT_SHIFT)
            rows = np.flatnonzero(segment.live())
            numbers[unit][start + rows] = first + np.arange(len(rows))
            first += len(rows)
        return numbers


def _subtract(terms: pa.Table, hidden: pa.Table) -> pa.Table:
    own = hidden.take(pc.index_in(terms["term"], contiguous(hidden["term"])))
    for name in ("df", "cf"):
        left = pc.subtract(terms[name], own[f"{name}_sum"].fill_null(0))
        terms = terms.set_column(terms.column_names.index(name), name, left)
    return terms.filter(pc.greater(terms["df"], 0))


def live_lengths(segment: Segment, name: str = "length") -> Array:
    """Read a column of `lengths`, for the segment's live rows."""
    return segment[LENGTHS].array(name)[segment.live()]


def _index_in(strings: Column, among: Column) -> Array:
    return to_numpy(pc.index_in(strings, contiguous(among)).fill_null(-1))
