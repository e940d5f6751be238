"""Putting n-grams that come with their values, in any order, into the tables of a model.

A row is the order, a key, and the bits of a value. A backoff is a row of the order above, with
padding for the word, so it arrives at the head of its context.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.kernels.counts import Counts
from corpusmill.lm.spelling import spelt
from corpusmill.lm.symbols import FIRST_WORD, PAD, Shape
from corpusmill.lm.tables import LM
from corpusmill.text.vocabulary import Vocabulary


def entries(shape: Shape, symbols: Sequence[Array], log10_probs: Array) -> Counts:
    """`symbols` has an array for each place of the n-grams."""
    *context, word = symbols
    padding = [np.zeros_like(word)] * (shape.order - len(symbols))
    key = shape.layout.pack([*reversed(context), *padding, word])
    bits = log10_probs.astype(np.float32).view(np.uint32).astype(np.int64)
    return Counts.of([np.full(len(word), len(symbols)), *key, bits])


def backoff_entries(shape: Shape, symbols: Sequence[Array], log10_backoffs: Array) -> Counts:
    given = log10_backoffs != 0
    contexts = [place[given] for place in symbols]
    return entries(shape, [*contexts, np.full_like(contexts[0], PAD)], log10_backoffs[given])


def context_start(shape: Shape, key: Sequence[int]) -> tuple[int, ...]:
    return (key[0], *(shape.layout.masks(key[0] - 1) & key[1:-1]).tolist())


def table_rows(
    shape: Shape, vocabulary: Vocabulary, chunks: Iterable[Counts]
) -> Iterator[tuple[int, dict[str, Array]]]:
    """The order and columns of sorted rows. A context without n-grams keeps its padded row."""
    for rows in _whole_contexts(shape, chunks):
        order, keys = int(rows[0, 0]), rows[:, 1:-2]
        ids = [shape.layout.unpack(keys, field) - FIRST_WORD for field in shape.fields(order)]
        for at in np.flatnonzero((rows[:, -1] > 1) | ~_starts(keys))[:1]:
            *context, word = (int(place[at]) for place in ids)
            ngram = [id for id in (*reversed(context), word) if id != PAD - FIRST_WORD]
            raise InputError(f"the n-gram {' '.join(spelt(vocabulary, ngram))!r} is listed twice")
        values, padded = rows[:, -2].astype(np.uint32).view(np.float32), ids[-1] == -FIRST_WORD
        starts = _starts(keys & shape.layout.masks(order - 1))
        columns = dict(zip(LM[order].key, ids, strict=True))
        columns["log10_prob"] = np.where(padded, np.nan, values)
        columns["log10_backoff"] = np.where(padded, values, 0)[starts][np.cumsum(starts) - 1]
        kept = ~padded | np.append(starts[1:], True)
        yield order, {name: cells[kept] for name, cells in columns.items()}


def _starts(keys: Array) -> Array:
    return np.append(True, (keys[1:] != keys[:-1]).any(axis=1))


def _whole_contexts(shape: Shape, chunks: Iterable[Counts]) -> Iterator[Array]:
    """In blocks of one order."""
    held = np.empty((0, shape.layout.width + 3), np.int64)
    for chunk in chunks:
        rows = np.concatenate([held, chunk.rows])
        *earlier, rows = np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1)
        last = np.flatnonzero(_starts(rows[:, 1:-2] & shape.layout.masks(rows[0, 0] - 1)))[-1]
        yield from filter(len, [*earlier, rows[:last]])
        held = rows[last:]
    yield from filter(len, [held])
