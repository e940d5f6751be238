"""Sorting n-grams whose probabilities and backoffs are given into the tables of a model.

A row is the order, a key, and the bits of a value. A backoff is a row of the order above, with
padding for the word, so it arrives at the head of its context.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial

import numpy as np

from corpusmill.arrays import Array
from corpusmill.engine.executor import Item
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.errors import InputError
from corpusmill.kernels.counts import Counts
from corpusmill.lm.markers import spell
from corpusmill.lm.symbols import FIRST_WORD, PAD, Shape
from corpusmill.lm.tables import LM
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter
from corpusmill.text.vocabulary import Vocabulary


def ngram_rows(shape: Shape, symbols: Sequence[Array], log10_probs: Array) -> Counts:
    """`symbols` has an array for each place of the n-grams."""
    *context, word = symbols
    padding = [np.zeros_like(word)] * (shape.order - len(symbols))
    key = shape.layout.pack([*reversed(context), *padding, word])
    bits = log10_probs.astype(np.float32).view(np.uint32).astype(np.int64)
    return Counts.of([np.full(len(word), len(symbols)), *key, bits])


def backoff_rows(shape: Shape, symbols: Sequence[Array], log10_backoffs: Array) -> Counts:
    given = log10_backoffs != 0
    contexts = [place[given] for place in symbols]
    return ngram_rows(shape, [*contexts, np.full_like(contexts[0], PAD)], log10_backoffs[given])


def sort_into_tables(
    context: StageContext,
    shape: Shape,
    vocabulary: Vocabulary,
    read: Callable[[Item], Counts],
    items: Sequence[Item],
    rows: int,
) -> list[DataFile]:
    """Shuffle the rows that `read` gives for each item. No context spans two key ranges."""
    executor, layout = context.executor, shape.layout
    sampled = choose_boundaries(executor, read, items, 8 * (layout.width + 3) * rows)
    boundaries = sorted({(n, *(layout.masks(n - 1) & key).tolist()) for n, *key, _ in sampled})
    write = partial(_write, context.storage, shape, vocabulary)
    return files_of(shuffle_blocks(executor, Counts, lambda i: [read(i)], items, boundaries, write))


def _write(
    storage: Storage, shape: Shape, vocabulary: Vocabulary, arrived: KeyRange[Counts]
) -> Output:
    with ExitStack() as stack:
        writers = {n: stack.enter_context(TableWriter(storage, t)) for n, t in LM.items()}
        for rows in _whole_contexts(shape, arrived.chunks):
            writers[int(rows[0, 0])].append(**_columns(shape, vocabulary, rows))
    return Output([file for writer in writers.values() for file in writer.files])


def _columns(shape: Shape, vocabulary: Vocabulary, rows: Array) -> dict[str, Array]:
    """Turn sorted rows into a table's columns. A context without n-grams keeps its padded row."""
    order, keys = int(rows[0, 0]), rows[:, 1:-2]
    ids = [shape.layout.unpack(keys, field) - FIRST_WORD for field in shape.fields(order)]
    repeated = (rows[:, -1] > 1) | ~_key_starts(keys)
    if repeated.any():
        *context, word = (int(place[repeated.argmax()]) for place in ids)
        ngram = [id for id in (*reversed(context), word) if id != PAD - FIRST_WORD]
        raise InputError(f"the n-gram {' '.join(spell(vocabulary, ngram))!r} is listed twice")
    values = rows[:, -2].astype(np.uint32).view(np.float32)
    padded = ids[-1] == PAD - FIRST_WORD
    starts = _key_starts(keys & shape.layout.masks(order - 1))
    columns = dict(zip(LM[order].key, ids, strict=True))
    columns["log10_prob"] = np.where(padded, np.nan, values)
    columns["log10_backoff"] = np.where(padded, values, 0)[starts][np.cumsum(starts) - 1]
    kept = ~padded | np.append(starts[1:], True)
    return {name: cells[kept] for name, cells in columns.items()}


def _key_starts(keys: Array) -> Array:
    return np.append(True, (keys[1:] != keys[:-1]).any(axis=1))


def _whole_contexts(shape: Shape, chunks: Iterable[Counts]) -> Iterator[Array]:
    """Regroup chunks into blocks that each hold whole contexts of one order."""
    held = np.empty((0, shape.layout.width + 3), np.int64)
    for chunk in chunks:
        rows = np.concatenate([held, chunk.rows])
        *earlier, rows = np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1)
        last = np.flatnonzero(_key_starts(rows[:, 1:-2] & shape.layout.masks(rows[0, 0] - 1)))[-1]
        yield from filter(len, [*earlier, rows[:last]])
        held = rows[last:]
    if len(held):
        yield held
