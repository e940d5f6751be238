"""Reading the units of a snapshot: by term, and by the numbers of documents."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, contiguous, offsets_of, run_starts, to_numpy
from corpusmill.index.postings import NO_DOCUMENTS, ROW_MASK, UNIT_SHIFT, TermInfo
from corpusmill.index.tables import (
    RANGE_TABLES,
    UNIT_HIDDEN,
    UNIT_LENGTHS,
    UNIT_POSITIONS,
    UNIT_POSTINGS,
    UNIT_SEGMENTS,
    UNIT_TABLES,
    unit_of,
)
from corpusmill.index.terms import Term
from corpusmill.store.concurrency import read_each
from corpusmill.store.pages import read_pages
from corpusmill.store.reader import StoredTable
from corpusmill.store.row_group_cache import Row, RowGroupCache
from corpusmill.store.table import DataFile, Table
from corpusmill.store.table_set import Tables

_TERM_INFO = ("term", "stop", "first_posting", "postings", "first_position")
_ROW_TF = ("row", "tf")
_GROUPS_AT_ONCE = 32
_FEWEST_TO_SCAN, _ROWS_PER_LOOKUP = 1000, 500
"""So many terms, at least one for so many rows, are found sooner by a scan than one at a time."""


class TermRange(NamedTuple):
    unit: int
    terms: StoredTable
    postings: StoredTable
    positions: StoredTable
    blocks: StoredTable


class SegmentStarts(NamedTuple):
    names: list[str | None]
    """None for a segment that is gone."""
    documents: Array
    """The number of each one's first row."""


class UnitReader:
    def __init__(self, tables: Tables, cache: RowGroupCache) -> None:
        self._storage, self._cache = tables.storage, cache
        read_pages(page for table in UNIT_TABLES for page in tables.listing.pages(table.name))
        segments, lengths = _by_part(tables, UNIT_SEGMENTS), _by_part(tables, UNIT_LENGTHS)
        numbers = {name: number for number, name in enumerate(segments)}
        self._segments, self._lengths = list(segments.values()), [lengths[name] for name in numbers]
        self.rows = [stored.rows for stored in self._lengths]
        """Those of each unit."""
        self._hidden = {numbers[name]: each for name, each in _by_part(tables, UNIT_HIDDEN).items()}
        self.hides_any = bool(self._hidden)
        parts = [_by_part(tables, table) for table in RANGE_TABLES]
        self.ranges = [
            TermRange(numbers[unit_of(label)], *(each[label] for each in parts))
            for label in parts[0]
        ]
        by_unit = defaultdict(list)
        for number, each in enumerate(self.ranges):
            by_unit[each.unit].append((each.terms.files[0].first[0], number))
        self._first_terms = [tuple(zip(*by_unit[unit], strict=True)) for unit in sorted(by_unit)]

    def ranges_of(self, term: Term) -> list[int]:
        """Return the one range of each unit that may have the term."""
        return [
            numbers[at - 1]
            for first_terms, numbers in self._first_terms
            if (at := bisect_right(first_terms, term[0]))
        ]

    def term_infos(self, terms: list[Term]) -> list[list[TermInfo]]:
        """Find where each term's postings lie in each unit that has any."""
        spellings = sorted({spelling for spelling, _ in terms})
        sought = [
            (numbers[at - 1], list(own))
            for first_terms, numbers in self._first_terms
            for at, own in groupby(spellings, partial(bisect_right, first_terms))
            if at
        ]
        infos: dict[Term, list[TermInfo]] = defaultdict(list)
        for found in read_each(self._storage, self._infos_in_range, sought):
            for term, info in found:
                infos[term].append(info)
        return [infos[term] for term in terms]

    def _infos_in_range(self, sought: tuple[int, list[str]]) -> list[tuple[Term, TermInfo]]:
        number, spellings = sought
        own, base = self.ranges[number], number << UNIT_SHIFT
        if len(spellings) < max(_FEWEST_TO_SCAN, own.terms.rows // _ROWS_PER_LOOKUP):
            rows = self._cache.lookup_each(own.terms, spellings, _TERM_INFO)
        else:
            rows = _scanned(own.terms, spellings)
        return [
            ((spelling, stop), TermInfo(own.unit, base | posting, postings, base | position))
            for spelling, (stop, posting, postings, position) in rows
        ]

    def posting_chunks(self, info: TermInfo) -> list[list[Array]]:
        """Read row, field and tf as they are stored, a row group at a time."""
        _, address, count, _ = info
        first = address & ROW_MASK
        return self._cache.numbers(
            self.ranges[address >> UNIT_SHIFT].postings, first, first + count
        )

    def posting_runs(
        self, lists: list[tuple[TermInfo, int]]
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Read many labelled lists past the cache: a few row groups at a time, unit after unit.

        Yields the postings' places in `all_documents`, their tf, and for each list among them a
        row of its start, its stop and its label.
        """
        size, firsts = UNIT_POSTINGS.group_rows, offsets_of(np.array(self.rows)).tolist()
        listed = np.array([(*info[:3], label) for info, label in lists])
        _, addresses, counts, labels = listed[np.lexsort((listed[:, 1], listed[:, 0]))].T
        cuts = np.flatnonzero(run_starts(addresses // (size * _GROUPS_AT_ONCE))).tolist()
        for near in map(slice, cuts, [*cuts[1:], len(lists)]):
            own = self.ranges[addresses[near.start] >> UNIT_SHIFT]
            starts = addresses[near] & ROW_MASK
            stops = starts + counts[near]
            groups = np.arange(starts[0] // size, (stops[-1] - 1) // size + 1)
            groups = groups[
                stops.searchsorted(groups * size, "right")
                < starts.searchsorted((groups + 1) * size)
            ]
            stored = own.postings.unmasked()
            rows, tf = map(
                to_numpy, stored.groups(stored.files[0], groups.tolist(), _ROW_TF).columns
            )
            starts = groups.searchsorted(starts // size) * size + starts % size
            runs = np.column_stack((starts, starts + counts[near], labels[near]))
            yield rows + firsts[own.unit] if own.unit else rows, tf, runs

    def all_documents(self) -> Array:
        """Return the numbers of all rows, in order."""
        each = (np.arange(rows) | unit << UNIT_SHIFT for unit, rows in enumerate(self.rows))
        return np.concatenate([NO_DOCUMENTS, *each])

    def position_group(self, address: int) -> Array:
        """Read the row group of positions that holds this address."""
        stored, row = self.ranges[address >> UNIT_SHIFT].positions, address & ROW_MASK
        return self._cache.numeric_group(stored, row // UNIT_POSITIONS.group_rows)[0]

    def files_for(self, terms: Iterable[Term]) -> Iterator[tuple[StoredTable, DataFile]]:
        """Yield the files that ranking by these terms opens."""
        tables = [*self._segments, *self._lengths, *self._hidden.values()]
        for number in {number for term in terms for number in self.ranges_of(term)}:
            tables += [self.ranges[number].terms, self.ranges[number].postings]
        return ((stored, stored.files[0]) for stored in tables)

    def _read_shown(self, unit: int) -> Array:
        shown = np.ones(self.rows[unit], bool)
        shown[self._hidden[unit].array("row")] = False
        return shown

    def are_shown(self, documents: Array) -> Array:
        """Tell whether each of some sorted documents is not in `unit_hidden`."""
        are_shown = np.ones(len(documents), bool)
        for unit in self._hidden:
            first, end = documents.searchsorted([unit << UNIT_SHIFT, unit + 1 << UNIT_SHIFT])
            if first < end:
                shown = self._cache.keep((UNIT_HIDDEN.name, unit), self._read_shown, unit)
                are_shown[first:end] = shown[documents[first:end] & ROW_MASK]
        return are_shown

    def column(self, name: str, documents: Array) -> Array:
        """Read a column of `unit_lengths` at one or more sorted documents."""
        size = UNIT_LENGTHS.group_rows
        first = int(documents[0]) // size
        if first == int(documents[-1]) // size:
            values = self._column_group(name, first)
            return values.take(documents - first * size if first else documents, 0)
        groups = documents // size
        cuts = np.flatnonzero(run_starts(groups))
        read = read_each(self._storage, partial(self._column_group, name), groups[cuts].tolist())
        rows, spans = documents - groups * size, pairwise([*cuts.tolist(), len(documents)])
        listed = zip(read, spans, strict=True)
        return np.concatenate([own.take(rows[first:end], 0) for own, (first, end) in listed])

    def _column_group(self, name: str, group: int) -> Array:
        return self._cache.keep((UNIT_LENGTHS.name, name, group), self._read_column, name, group)

    def _read_column(self, name: str, group: int) -> Array:
        unit, row = divmod(group * UNIT_LENGTHS.group_rows, 1 << UNIT_SHIFT)
        stored = self._lengths[unit]
        values = contiguous(stored.slice(row, row + UNIT_LENGTHS.group_rows, [name])[0])
        if name == "field_lengths":
            return to_numpy(values.values).reshape(len(values), -1)
        return to_numpy(values)

    @cached_property
    def segment_starts(self) -> SegmentStarts:
        names, documents = [], [np.empty(0, np.int64)]
        listed = read_each(self._storage, lambda s: s.read(["segment", "rows"]), self._segments)
        for unit, rows in enumerate(listed):
            names += rows["segment"].to_pylist()
            documents.append(offsets_of(to_numpy(rows["rows"]))[:-1] | unit << UNIT_SHIFT)
        return SegmentStarts(names, np.concatenate(documents))

    @cached_property
    def first_documents(self) -> dict[str, int]:
        """The number of the first document of each segment that is not gone, by its name."""
        names, documents = self.segment_starts
        return {name: first for name, first in zip(names, documents.tolist(), strict=True) if name}


def _scanned(terms: StoredTable, spellings: list[str]) -> Iterator[tuple[str, Row]]:
    """Find rows as `RowGroupCache.lookup_each` does, but read all the terms, and cache none."""
    import pyarrow.compute as pc  # a single query starts faster without it

    wanted = pa.array(spellings, pa.string())
    for rows in terms.unmasked().batches(_TERM_INFO, _GROUPS_AT_ONCE):
        found, *numbers = rows.filter(pc.is_in(rows[0], wanted)).columns
        columns = [to_numpy(column).tolist() for column in numbers]
        yield from zip(found.to_pylist(), zip(*columns, strict=True), strict=True)


def _by_part(tables: Tables, table: Table) -> dict[str, StoredTable]:
    """Split a table by part. Each part has one file, and an unknown part is empty."""
    stored = tables[table]
    parts = {file.part: stored.only([file]) for file in stored.files}
    return defaultdict(partial(stored.only, ()), parts)
