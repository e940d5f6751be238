"""Merging the posting lists of several segments into one list for each term, as a stream."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, numpy_type, offsets_of, run_starts, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.engine.shuffle import spread
from corpusmill.index.tables import LENGTHS, POSITIONS, POSTINGS, TERMS
from corpusmill.kernels.jit import Int32s, Int64s, kernel
from corpusmill.kernels.radix import sort_order
from corpusmill.kernels.strings import byte_order, take
from corpusmill.store.reader import StoredTable

WINDOW_POSITIONS = 1 << 21
"""About so many are in memory at once. One segment's list of one term is never cut."""
_POSITIONS_OF_AN_ENTRY = 16
"""An entry counts as so many positions. It takes some 200 bytes for as long as its merge does."""
_SAMPLED_SEGMENTS, _SAMPLES_OF_A_RANGE = 8, 512


class Offsets(NamedTuple):
    """Rows of a segment's `terms`, `postings` and `positions`."""

    term: int
    posting: int
    position: int


class SegmentRange(NamedTuple):
    """A range of a segment's terms."""

    segment: Segment
    start: Offsets
    end: Offsets


class Window(NamedTuple):
    """Some merged lists. The first and the last may go on in another window."""

    postings: Array
    """How many each list has here."""
    df: Array
    """That of each whole list."""
    rows: Array
    fields: Array
    tf: Array
    positions: Array


def merge_cost(segment: Segment) -> int:
    """The cost of merging a segment's lists, in positions. It bounds both time and memory."""
    return segment[POSITIONS].rows + _POSITIONS_OF_AN_ENTRY * segment[TERMS].rows


def term_boundaries(segments: list[Segment], ranges: int) -> list[str]:
    """The terms at which the second and later ranges start, so that all cost about the same."""
    sampled = spread(segments, _SAMPLED_SEGMENTS)
    step = max(sum(map(merge_cost, sampled)) // (ranges * _SAMPLES_OF_A_RANGE), 1)
    terms = sorted(term for segment in sampled for term in _terms_at_steps(segment, step))
    if not terms:
        return []
    return sorted({terms[len(terms) * number // ranges] for number in range(1, ranges)})


def _terms_at_steps(segment: Segment, step: int) -> list[str]:
    """The term that a merge of the segment has reached after each `step` of its cost."""
    terms, cf = segment[TERMS].read(["term", "cf"]).columns
    reached = np.cumsum(to_numpy(cf) + np.int64(_POSITIONS_OF_AN_ENTRY))
    found = reached.searchsorted(np.arange(step // 2, merge_cost(segment), step), "right")
    return list(take(terms, found).to_pylist())


def whole_segment(segment: Segment) -> list[Offsets]:
    """Where its one range starts and ends."""
    end = Offsets(segment[TERMS].rows, segment[POSTINGS].rows, segment[POSITIONS].rows)
    return [Offsets(0, 0, 0), end]


def offsets_at(boundaries: list[str], segment: Segment) -> list[Offsets]:
    """Where each range starts in a segment, and where the last ends."""
    terms, postings, cf = segment[TERMS].read(["term", "postings", "cf"]).columns
    inner = [pc.sum(pc.less(terms, boundary), min_count=0).as_py() for boundary in boundaries]
    cuts = [0, *inner, len(terms)]
    firsts = (offsets_of(to_numpy(sizes))[cuts].tolist() for sizes in (postings, cf))
    return list(map(Offsets, cuts, *firsts))


class _Cursor:
    """Reads a table of integers onward from a row, and decodes each row group only once."""

    def __init__(self, stored: StoredTable, start: int, end: int) -> None:
        self._stored, self._next, self._end = stored, start, end
        self._ahead = [np.empty(0, numpy_type(column.type)) for column in stored.table.columns]

    def read(self, count: int) -> list[Array]:
        """The columns of the next rows."""
        columns = self._ahead
        if count > len(columns[0]):
            wanted = self._next + count - len(columns[0])
            stop = min(wanted + -wanted % self._stored.table.group_rows, self._end)
            more = self._stored.slice(self._next, stop).columns
            columns = [
                np.concatenate([ahead, *map(to_numpy, column.chunks)])
                for ahead, column in zip(columns, more, strict=True)
            ]
            self._next = stop
        self._ahead = [column[count:].copy() for column in columns]
        return [column[:count] for column in columns]


class Merge:
    """The rows of each source are numbered on from those of the one before.

    An entry is one term of one source. Only the entries are held whole.
    """

    def __init__(self, sources: list[SegmentRange]) -> None:
        self._sources = sources
        rows = np.array([each.segment[LENGTHS].rows for each in sources])
        self._first_rows = offsets_of(rows)[:-1].astype(np.int32)
        listed = [each.segment[TERMS].slice(each.start.term, each.end.term) for each in sources]
        entries = pa.concat_tables(listed)
        spellings = contiguous(entries["term"])
        stop, postings, df, cf = map(to_numpy, entries.columns[1:])

        order, differs = byte_order(spellings)
        terms = 2 * np.cumsum(differs) + stop[order]
        within = sort_order(terms)
        self._order, new = order[within], run_starts(terms[within])
        self._term_numbers = np.cumsum(new) - 1
        self._source_of = np.arange(len(sources), dtype=np.int32).repeat(list(map(len, listed)))
        self._postings, self._cf = postings, cf

        firsts = np.flatnonzero(new)
        self.terms: dict[str, Any] = {
            "term": take(spellings, self._order[firsts]),
            "stop": stop[self._order[firsts]],
        }
        """The columns of the merged `terms`."""
        for name, counts in (("postings", postings), ("df", df), ("cf", cf)):
            self.terms[name] = np.diff(offsets_of(counts[self._order])[np.append(firsts, len(new))])

    def windows(self) -> Iterator[Window]:
        numbers = offsets_of(self._cf[self._order])[:-1] // WINDOW_POSITIONS
        cuts = [*np.flatnonzero(run_starts(numbers)).tolist(), len(numbers)]
        cursors = [
            (
                _Cursor(segment[POSTINGS], start.posting, end.posting),
                _Cursor(segment[POSITIONS], start.position, end.position),
            )
            for segment, start, end in self._sources
        ]
        for first, end in pairwise(cuts):
            yield self._window(self._order[first:end], self._term_numbers[first:end], cursors)

    def _window(
        self, entries: Array, terms: Array, cursors: list[tuple[_Cursor, _Cursor]]
    ) -> Window:
        """Of each source it has the entries that follow those of the window before."""
        sources, sizes, cf = self._source_of[entries], self._postings[entries], self._cf[entries]
        posting_counts, posting_starts = lay_out_runs(sources, sizes, len(cursors))
        position_counts, position_starts = lay_out_runs(sources, cf, len(cursors))
        chunks = [
            (*postings.read(posting_counts[number]), *positions.read(position_counts[number]))
            for number, (postings, positions) in enumerate(cursors)
        ]
        rows, fields, tf, positions = (
            np.concatenate(each, dtype=np.int32) for each in zip(*chunks, strict=True)
        )
        del chunks
        rows += self._first_rows.repeat(posting_counts)

        firsts = np.flatnonzero(run_starts(terms))
        return Window(
            np.add.reduceat(sizes, firsts, dtype=np.int32),
            self.terms["df"][terms[firsts]].astype(np.int32),
            _gather_runs(rows, posting_starts, sizes),
            _gather_runs(fields, posting_starts, sizes),
            _gather_runs(tf, posting_starts, sizes),
            _gather_runs(positions, position_starts, cf),
        )


@kernel
def lay_out_runs(groups: Int32s, sizes: Int32s, count: int) -> tuple[Array, Array]:
    """The size of each of `count` groups, and where each run starts if runs lie by group."""
    totals, starts = np.zeros(count, np.int64), np.empty(len(sizes), np.int64)
    for run in range(len(sizes)):
        starts[run] = totals[groups[run]]
        totals[groups[run]] += sizes[run]
    firsts = np.zeros(count, np.int64)
    for group in range(1, count):
        firsts[group] = firsts[group - 1] + totals[group - 1]
    for run in range(len(sizes)):
        starts[run] += firsts[groups[run]]
    return totals, starts


@kernel
def _gather_runs(values: Int32s, starts: Int64s, sizes: Int32s) -> Array:
    """The runs of values that start there and have these sizes, one after another."""
    gathered, at = np.empty(sizes.sum(), np.int32), 0
    for run in range(len(starts)):
        for offset in range(sizes[run]):
            gathered[np.uint64(at + offset)] = values[np.uint64(starts[run] + offset)]
        at += sizes[run]
    return gathered
