"""Linear-probing hash tables over a model or one key range of it, to score many windows.

Each order has a hash table with an entry for each row. The first row of a context is entered under
the context, so one probe tells whether it was seen, gives its backoff and mostly settles the word.
A hash only finds a row: its key is then compared.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import (
    Float32sOut,
    Int32s,
    Int32sOut,
    Int64s,
    Matrix,
    inline,
    kernel,
    prefetch,
)
from corpusmill.lm import stupid_backoff
from corpusmill.lm.adjust_counts import same_context
from corpusmill.lm.model import STUPID_BACKOFF, NgramModel
from corpusmill.lm.packed_rows import (
    BACKOFF,
    PROB,
    Bounds,
    range_boundaries,
    read_key_range,
    split_by_range,
)
from corpusmill.lm.symbols import FIRST_WORD, PAD

_MIX = 0x2545F4914F6CDD1D
_BATCH = 256
_SLOTS_PER_ROW = 2
_RANGE_BYTES = 256 << 20


def memory_bytes(model: NgramModel) -> int:
    row_bytes = 8 * (model.shape.layout.width + 1) + 4 * _SLOTS_PER_ROW
    return row_bytes * sum(table.rows for table in model.orders.values())


class ProbingModel:
    """Loads the rows that windows in `key_range` need, if their contexts start with `nearest`."""

    def __init__(
        self, model: NgramModel, key_range: Bounds = (None, None), nearest: Array | None = None
    ) -> None:
        self._model = model
        self._find: dict[int, Callable[..., Array]] = {}
        for order in model.orders:
            rows = read_key_range(model, order, key_range, nearest)
            slots = np.zeros(_SLOTS_PER_ROW * len(rows) + 1, np.int32)
            context = model.shape.layout.masks(order - 1)
            ngram = context.copy()
            ngram[-1] |= model.shape.word_mask
            _insert(rows, context, ngram, slots)
            self._find[order] = partial(_find, rows, slots, context, ngram)

    def log10_probs(self, windows: Array) -> Array:
        """Score each window. Padding in place of a word has no row, and gets `unknown_prob`."""
        shape, metadata = self._model.shape, self._model.metadata
        unknown = math.log10(metadata["unknown_prob"]) if metadata["unknown_prob"] else -math.inf
        found, total = np.full(len(windows), unknown, np.float32), np.zeros(len(windows))
        pending, backoffs = np.arange(len(windows)), np.zeros(len(windows), np.float32)
        for order in range(shape.order, 1, -1):
            pending = self._find[order](windows, pending, found, backoffs)
            if metadata["smoothing"] == STUPID_BACKOFF:
                is_real = shape.layout.unpack(windows[pending], order - 2) != PAD
                backoffs[pending] = is_real * math.log10(stupid_backoff.BACKOFF)
            total[pending] += backoffs[pending]
            backoffs[pending] = 0
        self._find[1](windows, pending, found, backoffs)
        return total + found

    def likelihoods(self, windows: Array) -> Array:
        """Give each order's stored probability; 0 if only the context is stored, or else NaN."""
        rows = []
        for find in self._find.values():
            found = np.full(len(windows), -np.inf, np.float32)
            backoffs = np.full(len(windows), np.nan, np.float32)
            find(windows, np.arange(len(windows)), found, backoffs)
            rows.append(np.where(np.isnan(backoffs), np.nan, 10.0 ** found.astype(np.float64)))
        return np.array(rows)


def load_by_key_range(model: NgramModel, windows: Array) -> Iterator[tuple[ProbingModel, Array]]:
    """Yield each key range with its windows. Only row groups near those are held in memory."""
    boundaries = range_boundaries(model, memory_bytes(model) // _RANGE_BYTES + 1)
    key_ranges = pairwise([None, *boundaries, None])
    members = split_by_range(model.shape, boundaries, windows)
    for key_range, places in zip(key_ranges, members, strict=True):
        if len(places):
            inside = windows[places]
            nearest = np.unique(model.shape.layout.unpack(inside, 0)) - FIRST_WORD
            yield ProbingModel(model, key_range, nearest), inside


@inline
def _hash(keys: Array, at: int, masks: Array) -> int:
    value = 0
    for word in range(len(masks)):
        value = (value ^ (keys[at, word] & masks[word])) * _MIX
        value ^= (value >> 32) & 0xFFFFFFFF
    return value * _MIX


@inline
def _home(value: int, slots: Array) -> int:
    return (((value >> 33) & 0x7FFFFFFF) * len(slots)) >> 31


@inline
def _row_mask(rows: Array) -> int:
    """An entry has its row's number from 1 in these bits, then bits of the hash, then its kind."""
    mask = 1
    while mask < len(rows):
        mask = 2 * mask + 1
    return mask


@inline
def _tag(value: int, row_mask: int, of_context: bool) -> int:
    return (value & 0x7FFFFFFF & ~row_mask) | (int(of_context) * -0x80000000)


@kernel
def _insert(rows: Matrix, context: Int64s, whole: Int64s, slots: Int32sOut) -> None:
    homes, tags, row_mask = np.empty(_BATCH, np.int64), np.empty(_BATCH, np.int64), _row_mask(rows)
    masks = np.stack((whole, context))
    for start in range(0, len(rows), _BATCH):
        count = min(_BATCH, len(rows) - start)
        for step in range(count):
            at = start + step
            first = (at == 0) | (not same_context(rows, at, context, rows, max(at - 1, 0)))
            value = _hash(rows, at, masks[np.int64(first)])
            homes[step], tags[step] = _home(value, slots), _tag(value, row_mask, first) | (at + 1)
            prefetch(slots, homes[step])
        for step in range(count):
            slot = homes[step]
            while slots[np.uint64(slot)]:
                slot = slot + 1 if slot + 1 < len(slots) else 0
            slots[np.uint64(slot)] = tags[step]


@inline
def _candidate(slots: Array, slot: int, tag: int, row_mask: int) -> int:
    """Find the first slot from this one on that has the tag, or is empty."""
    while slots[np.uint64(slot)] and slots[np.uint64(slot)] & ~row_mask != tag:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@inline
def _probe(
    rows: Array,
    slots: Array,
    masks: Array,
    of_context: bool,
    windows: Array,
    asked: Array,
    work: Array,
) -> None:
    """Leaves in `work[0]` the row of each window asked for, or -1. Cache misses overlap."""
    row_mask, flat = _row_mask(rows), rows.reshape(-1)
    for step, at in enumerate(asked):
        value = _hash(windows, at, masks)
        work[0, step], work[1, step] = _home(value, slots), _tag(value, row_mask, of_context)
        prefetch(slots, work[0, step])
    for step in range(len(asked)):
        work[0, step] = _candidate(slots, work[0, step], work[1, step], row_mask)
        row = max((slots[work[0, step]] & row_mask) - 1, 0)
        prefetch(flat, row * rows.shape[1])
        prefetch(flat, (row + 1) * rows.shape[1] + 1)
    for step, at in enumerate(asked):
        slot = work[0, step]
        while slots[slot] and not same_context(
            rows, (slots[slot] & row_mask) - 1, masks, windows, at
        ):
            slot = _candidate(slots, (slot + 1) % len(slots), work[1, step], row_mask)
        work[0, step] = (slots[slot] & row_mask) - 1


@kernel
def _find(
    rows: Matrix,
    slots: Int32s,
    context: Int64s,
    ngram: Int64s,
    windows: Matrix,
    pending: Int64s,
    found: Float32sOut,
    backoffs: Float32sOut,
) -> Array:
    """Set the backoffs and probabilities that are stored. Return the windows still without one."""
    values, word_mask = rows.view(np.float32), ngram[-1] & ~context[-1]
    work, again = np.empty((2, _BATCH), np.int64), np.empty(_BATCH, np.int64)
    left, size, last = np.empty(len(pending), np.int64), 0, len(context) - 1
    for start in range(0, len(pending), _BATCH):
        asked, count = pending[start : start + _BATCH], 0
        _probe(rows, slots, context, True, windows, asked, work)
        for step, at in enumerate(asked):
            row, word = work[0, step], windows[at, last] & word_mask
            if row >= 0:
                backoffs[at] = values[row, BACKOFF]
                first = rows[row, last] & word_mask
                if word == first and word != PAD:
                    found[at] = values[row, PROB]
                    continue
                may_follow = word > first and row + 1 < len(rows)
                if may_follow and same_context(rows, row + 1, context, rows, row):
                    again[count], count = at, count + 1
                    continue
            left[size], size = at, size + 1
        _probe(rows, slots, ngram, False, windows, again[:count], work)
        for step, at in enumerate(again[:count]):
            if work[0, step] >= 0:
                found[at] = values[work[0, step], PROB]
            else:
                left[size], size = at, size + 1
    return left[:size]
