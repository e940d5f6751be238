"""From the sorted counts of the highest order to every order, with stupid-backoff scores.

A key range may start or end inside a context, so that tasks can divide a hot one such as the
sentence start. What the other ranges hold of it is then given as `OutsideCounts`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from corpusmill.arrays import Array, offsets_of
from corpusmill.kernels.branchless import mask_if
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.jit import (
    FloatsOut,
    Int32s,
    Int32sOut,
    Int64s,
    Matrix,
    MatrixOut,
    inline,
    kernel,
)
from corpusmill.kernels.keys import KeyLayout
from corpusmill.lm.symbols import FIRST_WORD, PAD, START

Prefix = tuple[int, ...]
"""An order, then the words of a key in which all later fields are padding."""

_BEFORE, _AFTER = 0, 1
_BATCH = 512


@dataclass
class OutsideCounts:
    """The occurrences of prefixes in the key ranges before and after one range."""

    total: int = 0
    """The words and sentence ends of all ranges, by which a unigram's count is divided."""
    before: Counter[Prefix] = field(default_factory=Counter)
    after: Counter[Prefix] = field(default_factory=Counter)

    @classmethod
    def of(cls, tally: Array, layout: KeyLayout, boundaries: Array, index: int) -> "OutsideCounts":
        """Unpack the range `index` from its row of `outside_tally`, summed over all runs."""
        outside, prefixes = cls(int(tally[-1])), tally[:-1].reshape(2, -1)
        for side, at in np.argwhere(prefixes).tolist():
            boundary, order = boundaries[index - 1 + side], at + 1
            counts = outside.after if side == _AFTER else outside.before
            counts[(order, *(boundary & layout.masks(order)).tolist())] = int(prefixes[side, at])
        return outside


@dataclass(frozen=True)
class ScoredNgrams:
    words: list[Array]
    """An array of ids for each position in the n-grams, so as many as the order."""
    counts: Array
    scores: Array


def outside_tally(layout: KeyLayout, boundaries: Array, run: Counts) -> Array:
    """Count what a run holds of the prefixes of each range's boundaries, beyond that boundary.

    `boundaries` has a key in each row. The result has a row for each range: a count for each
    side and order, and then the run's part of the `total`.
    """
    offsets, highest = offsets_of(run.counts), len(layout.bits)
    tally = np.zeros((len(boundaries) + 1, 2, highest - 1), np.int64)
    cut = offsets[run.places(boundaries)]
    for order in range(1, highest):
        lows = boundaries & layout.masks(order)
        highs = lows | layout.masks(highest) & ~layout.masks(order)
        tally[1:, _BEFORE, order - 1] = cut - offsets[run.places(lows)]
        tally[:-1, _AFTER, order - 1] = offsets[run.places(highs, True)] - cut
    after_starts = np.zeros((1, layout.width), np.int64)
    after_starts[0, 0] = (START + 1) << layout.shifts[0]
    total = offsets[-1] - offsets[run.places(after_starts)[0]]  # no n-gram sorts before the starts
    return np.column_stack([tally.reshape(len(tally), -1), np.full(len(tally), total)])


class OrderCascade:
    """Each order holds back its last context until it is complete, then passes its sum down."""

    def __init__(self, layout: KeyLayout, outside: OutsideCounts, min_count: int) -> None:
        self._layout, self._outside, self._min_count = layout, outside, min_count
        self._no_rows = Counts.empty(layout.width).rows
        self._held = dict.fromkeys(range(1, len(layout.bits) + 1), self._no_rows)

    def run(self, chunks: Iterable[Counts]) -> Iterator[ScoredNgrams]:
        for chunk in chunks:
            yield from self._step(chunk.rows, final=False)
        yield from self._step(self._no_rows, final=True)

    def _step(self, rows: Array, final: bool) -> Iterator[ScoredNgrams]:
        for order in range(len(self._layout.bits), 1, -1):
            rows = np.concatenate([self._held[order], rows])
            contexts, parents = np.empty_like(rows), np.empty(len(rows), np.int32)
            size = _sum_contexts(rows, self._layout.masks(order - 1), contexts, parents)
            complete = len(rows)
            if len(rows) and not final:
                size -= 1
                complete = int(parents.searchsorted(parents[-1]))
            rows, self._held[order] = rows[:complete], rows[complete:].copy()
            contexts = contexts[:size]
            if complete:
                totals = contexts[:, -1].copy()
                self._add_outside(order - 1, contexts, totals)
                yield self._scored(order, rows, parents, totals)
            rows = contexts
        if len(rows):
            totals = np.array([self._outside.total])
            scored = self._scored(1, rows.copy(), np.zeros(len(rows), np.int32), totals)
            scored.scores[scored.words[0] == START - FIRST_WORD] = 0  # it is never predicted
            yield scored

    def _add_outside(self, order: int, rows: Array, counts: Array) -> None:
        counts[0] += self._outside.before[_prefix(order, rows[0])]
        counts[-1] += self._outside.after[_prefix(order, rows[-1])]

    def _scored(self, order: int, rows: Array, parents: Array, totals: Array) -> ScoredNgrams:
        """Score whole contexts. The counts of the first and the last row are changed in place."""
        self._add_outside(order, rows, rows[:, -1])
        if _prefix(order, rows[0]) in self._outside.before:
            rows[0, -1] = 0  # the range in which it starts writes it
        columns, scores = np.empty((order + 1, len(rows)), np.int64), np.empty(len(rows))
        fields = self._layout.fields[:order]
        size = _score(rows, fields, parents, totals, self._min_count, columns, scores)
        *words, counts = columns[:, :size]
        return ScoredNgrams(words, counts, scores[:size])


def _prefix(order: int, row: Array) -> Prefix:
    return (order, *row[:-1].tolist())


@kernel
def _sum_contexts(rows: Matrix, masks: Int64s, contexts: MatrixOut, parents: Int32sOut) -> int:
    """Sum the rows by masked key, and note the number of each row's sum. Returns the sums used."""
    # The usual widths are constants, so that the loops over words unroll.
    if len(masks) == 1:
        return _sum_by(rows.reshape(-1), masks, contexts.reshape(-1), parents, 1)
    if len(masks) == 2:
        return _sum_by(rows.reshape(-1), masks, contexts.reshape(-1), parents, 2)
    return _sum_by(rows.reshape(-1), masks, contexts.reshape(-1), parents, len(masks))


@inline
def _sum_by(cells: Array, masks: Array, sums: Array, parents: Array, width: int) -> int:
    stride, count = np.uint64(width + 1), np.uint64(width)
    last, total, before = -1, 0, np.uint64(0)
    for at in range(len(parents)):
        row, changed = np.uint64(at) * stride, np.int64(at == 0)
        for word in range(count):
            changed |= (cells[row + word] ^ cells[before + word]) & masks[word]
        is_new = mask_if(changed != 0)
        last, total, before = last - is_new, (total & ~is_new) + cells[row + count], row
        context = np.uint64(last) * stride
        for word in range(count):
            sums[context + word] = cells[row + word] & masks[word]
        sums[context + count], parents[at] = total, last
    return last + 1


@kernel
def _score(
    rows: Matrix,
    fields: Matrix,
    parents: Int32s,
    totals: Int64s,
    min_count: int,
    columns: MatrixOut,
    scores: FloatsOut,
) -> int:
    """Fill in word ids, count and score of the rows that are common enough and not padded.

    Returns their number. A column of a few rows at a time keeps the inner loops plain.
    """
    last_word, last_mask = np.uint64(fields[-1, 0]), fields[-1, 2] << fields[-1, 1]
    count, counts = np.uint64(rows.shape[1] - 1), columns[-1]
    kept, size = np.empty(_BATCH, np.uint32), 0
    for start in range(0, len(rows), _BATCH):
        found = 0
        for at in range(np.uint64(start), np.uint64(min(start + _BATCH, len(rows)))):
            kept[np.uint64(found)] = at
            found += (rows[at, last_word] & last_mask != PAD) & (rows[at, count] >= min_count)
        for place in range(len(fields)):
            word, shift, mask = np.uint64(fields[place, 0]), fields[place, 1], fields[place, 2]
            ids = columns[place, size:]
            for at in range(found):
                ids[at] = (rows[kept[at], word] >> shift & mask) - FIRST_WORD
        for at in range(found):
            row, to = kept[at], np.uint64(size + at)
            counts[to] = rows[row, count]
            scores[to] = rows[row, count] / totals[np.uint32(parents[row])]
        size += found
    return size
