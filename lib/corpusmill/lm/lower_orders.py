"""From the sorted counts of the highest order to every order, with stupid-backoff scores.

A key range may start or end inside a context, so that tasks can divide a hot one such as the
sentence start. What the other ranges hold of it is then given as `OutsideCounts`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from corpusmill.arrays import Array, offsets_of
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.jit import Int64s, Matrix, kernel
from corpusmill.kernels.keys import KeyLayout
from corpusmill.lm.symbols import FIRST_WORD, PAD, START

Prefix = tuple[int, ...]
"""An order, then the words of a key in which all later fields are padding."""

_BEFORE, _AFTER = 0, 1


@dataclass
class OutsideCounts:
    """The occurrences of prefixes in the key ranges before and after one range."""

    before: Counter[Prefix] = field(default_factory=Counter)
    after: Counter[Prefix] = field(default_factory=Counter)

    @classmethod
    def of(cls, tally: Array, layout: KeyLayout, boundaries: Array, index: int) -> "OutsideCounts":
        """For one range, from the sum of its rows in the `outside_tally` of all runs."""
        outside = cls()
        for side, at in np.argwhere(tally).tolist():
            boundary, order = boundaries[index - 1 + side], at + 1
            counts = outside.after if side == _AFTER else outside.before
            counts[(order, *(boundary & layout.masks(order)).tolist())] = int(tally[side, at])
        return outside


@dataclass(frozen=True)
class ScoredNgrams:
    words: list[Array]
    """An array of ids for each position in the n-grams, so as many as the order."""
    counts: Array
    scores: Array


def outside_tally(layout: KeyLayout, boundaries: Array, run: Counts) -> Array:
    """Count what a run holds of the prefixes of each range's boundaries, beyond that boundary.

    `boundaries` has a key in each row. The result is indexed by range, side and order less 1.
    """
    offsets, highest = offsets_of(run.counts), len(layout.bits)
    tally = np.zeros((len(boundaries) + 1, 2, highest - 1), np.int64)
    cut = offsets[run.places(boundaries)]
    for order in range(1, highest):
        lows = boundaries & layout.masks(order)
        highs = lows | layout.masks(highest) & ~layout.masks(order)
        tally[1:, _BEFORE, order - 1] = cut - offsets[run.places(lows)]
        tally[:-1, _AFTER, order - 1] = offsets[run.places(highs, True)] - cut
    return tally


class OrderCascade:
    """Each order holds back its last context until it is complete, then passes its sum down."""

    def __init__(
        self, layout: KeyLayout, outside: OutsideCounts, total: int, min_count: int
    ) -> None:
        self._layout, self._outside = layout, outside
        self._total, self._min_count = total, min_count
        self._no_rows = np.empty((0, layout.width + 1), np.int64)
        self._held = dict.fromkeys(range(1, len(layout.bits) + 1), self._no_rows)

    def run(self, chunks: Iterable[Counts]) -> Iterator[ScoredNgrams]:
        for chunk in chunks:
            yield from self._step(chunk.rows, final=False)
        yield from self._step(self._no_rows, final=True)

    def _step(self, rows: Array, final: bool) -> Iterator[ScoredNgrams]:
        for order in range(len(self._layout.bits), 1, -1):
            rows = np.concatenate([self._held[order], rows])
            contexts, parents = _sum_contexts(rows, self._layout.masks(order - 1))
            complete = len(rows)
            if len(rows) and not final:
                complete = int(np.searchsorted(parents, parents[-1]))
                contexts = contexts[:-1]
            rows, self._held[order] = rows[:complete], rows[complete:].copy()
            if complete:
                yield self._scored(order, rows, parents, self._whole_counts(order - 1, contexts))
            rows = contexts
        if len(rows):
            scored = self._scored(1, rows, np.zeros(len(rows), np.int64), np.array([self._total]))
            scored.scores[scored.words[0] == START - FIRST_WORD] = 0  # it is never predicted
            yield scored

    def _whole_counts(self, order: int, rows: Array) -> Array:
        counts = rows[:, -1].copy()
        counts[0] += self._outside.before[_prefix(order, rows[0])]
        counts[-1] += self._outside.after[_prefix(order, rows[-1])]
        return counts

    def _scored(self, order: int, rows: Array, parents: Array, totals: Array) -> ScoredNgrams:
        counts = self._whole_counts(order, rows)
        if _prefix(order, rows[0]) in self._outside.before:
            counts[0] = 0  # the range in which it starts writes it
        fields = self._layout.fields[:order]
        words, kept, scores = _score(rows, fields, counts, parents, totals, self._min_count)
        return ScoredNgrams([ids[: len(kept)] for ids in words], kept, scores)


def _prefix(order: int, row: Array) -> Prefix:
    return (order, *row[:-1].tolist())


@kernel
def _sum_contexts(rows: Matrix, masks: Int64s) -> tuple[Array, Array]:
    """Return the rows summed by masked key, and for each row the number of its sum."""
    width = len(masks)
    contexts, parents = np.empty(rows.shape, np.int64), np.empty(len(rows), np.int64)
    last, total = -1, 0
    for at in range(len(rows)):
        new = int(at == 0)
        for word in range(width):
            new |= int((rows[at, word] ^ rows[max(at - 1, 0), word]) & masks[word] != 0)
        last, total = last + new, total * (1 - new) + rows[at, width]
        for word in range(width):
            contexts[last, word] = rows[at, word] & masks[word]
        contexts[last, width], parents[at] = total, last
    return contexts[: last + 1], parents


@kernel
def _score(
    rows: Matrix, fields: Matrix, counts: Int64s, parents: Int64s, totals: Int64s, min_count: int
) -> tuple[Array, Array, Array]:
    """Return word ids, count and score of the rows that are common enough and not padded."""
    words = np.empty((len(fields), len(rows)), np.int64)
    kept, scores = np.empty(len(rows), np.int64), np.empty(len(rows))
    size = 0
    for at in range(len(rows)):
        value = PAD
        for place in range(len(fields)):
            value = (rows[at, fields[place, 0]] >> fields[place, 1]) & fields[place, 2]
            words[place, size] = value - FIRST_WORD
        kept[size], scores[size] = counts[at], counts[at] / totals[parents[at]]
        size += (value != PAD) & (counts[at] >= min_count)
    return words, kept[:size], scores[:size]
