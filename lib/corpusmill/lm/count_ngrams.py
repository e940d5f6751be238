"""Counting the n-grams of some sentences.

Only the highest order is counted: one n-gram starts at every token and marker, and is padded after
the end of its sentence. Each lower order follows by summing over the last word.
"""

from collections.abc import Iterator

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.batching import sentence_runs
from corpusmill.kernels.counts import Counts, sorted_keys
from corpusmill.kernels.jit import Int32s, Int64s, Matrix, MatrixOut, kernel
from corpusmill.kernels.keys import KeyLayout
from corpusmill.lm.symbols import END, FIRST_WORD, START

_BATCH = 512
_BLOCK_KEYS = 1 << 19


def most_words(order: int) -> int:
    """The largest dictionary whose n-grams sort as keys of one word, which is far quicker."""
    return 2 ** (63 // order) - FIRST_WORD


def count_ngrams(
    codes: Array, lengths: Array, ids: Array, layout: KeyLayout, budget_bytes: int
) -> Iterator[Counts]:
    """Yield sorted counts of the highest order. `ids` maps codes to ids, and must ascend.

    Keys are sorted as codes, which need fewer bits than ids however large the corpus is.
    """
    values = np.concatenate([np.arange(FIRST_WORD), ids + FIRST_WORD])
    by_code = KeyLayout.of(*[len(values)] * len(layout.bits))
    budget_per_key = 20 if by_code.width == 1 else 48 + 16 * by_code.width
    for sentences in sentence_runs(codes, lengths, budget_bytes // budget_per_key):
        for counted in _count(*sentences, by_code):
            rows = np.empty((len(counted), layout.width + 1), np.int64)
            _translate(counted.rows, by_code.fields, values, layout.fields, rows)
            yield Counts(rows)


def _count(codes: Array, lengths: Array, layout: KeyLayout) -> Iterator[Counts]:
    """Blocks ascend, and are small enough for the CPU's cache. Two may share the key at a cut."""
    words = np.zeros((layout.width, len(codes) + 2 * len(lengths)), np.int64)
    _pack(codes, lengths, layout.fields, words)
    keys = sorted_keys(list(words))
    for start in range(0, len(keys), _BLOCK_KEYS):
        yield Counts.of_sorted(keys[start : start + _BLOCK_KEYS])


@kernel
def _pack(codes: Int32s, lengths: Int32s, layout: Matrix, words: MatrixOut) -> None:
    """Fill a row for each word of the keys, in the order of the text. Padding stays 0."""
    at = read = 0
    for length in lengths:
        for field in range(min(len(layout), length + 2)):
            keys, shift = words[layout[field, 0]], layout[field, 1]
            if field == 0:
                keys[at] |= START << shift
            for step in range(max(field - 1, 0), length):
                symbol = np.int64(codes[np.uint64(read + step)]) + FIRST_WORD
                keys[np.uint64(at + 1 + step - field)] |= symbol << shift
            keys[at + 1 + length - field] |= END << shift
        at, read = at + length + 2, read + length


@kernel
def _translate(
    counted: Matrix, by_code: Matrix, values: Int64s, layout: Matrix, rows: MatrixOut
) -> None:
    """Turn codes into ids, a field of a few rows at a time to keep the inner loop plain."""
    width = rows.shape[1] - 1
    words = np.empty((width, _BATCH), np.int64)
    for start in range(0, len(rows), _BATCH):
        some, into = counted[start : start + _BATCH], rows[start : start + _BATCH]
        words[:] = 0
        for field in range(len(layout)):
            source, shift, mask = np.uint64(by_code[field, 0]), by_code[field, 1], by_code[field, 2]
            target, new_shift = words[layout[field, 0]], layout[field, 1]
            for at in range(len(some)):
                target[at] |= values[np.uint64(some[at, source] >> shift & mask)] << new_shift
        for word in range(width):
            for at in range(len(some)):
                into[at, word] = words[word, at]
        for at in range(len(some)):
            into[at, -1] = some[at, -1]
