"""Weigh pairs by positive PMI. The pair table is symmetric, so one pass gives both orders."""

from collections.abc import Callable, Iterator
from functools import partial
from math import fsum

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.vectors.settings import PpmiSettings
from corpusmill.vectors.tables import COOCCURRENCE, MARGINALS, PPMI, PPMI_BY_CONTEXT, PPMI_NORMS
from corpusmill.vectors.word_values import WordValues

_ROUNDING_BITS = 1e-12
"""A PMI that is zero on paper must not come out positive on one partitioning and not another."""


def ppmi_bits(
    counts: Array, word_totals: Array, context_totals: Array, smoothing: float, smoothed_sum: float
) -> Array:
    """`smoothed_sum` is the sum of all totals, each raised to `smoothing`."""
    bits = np.log2(counts * smoothed_sum / word_totals) - smoothing * np.log2(context_totals)
    bits[bits < _ROUNDING_BITS] = 0
    return bits


def tfidf_weights(words: int, scale: int, counts: Array, _: Array, context_sizes: Array) -> Array:
    """Each word's row is a document, so a context's df is the number of words that have it."""
    return counts / scale * np.log(words / context_sizes)


def run(context: StageContext, settings: Settings) -> Output:
    executor, inputs = context.executor, context.inputs
    ppmi = settings[PpmiSettings]
    marginals = inputs[MARGINALS]
    word_ranges = [marginals.only([file]) for file in marginals.files]
    if ppmi.weighting == "tfidf":
        weights = partial(tfidf_weights, marginals.rows, context.stats["cooccurrence"]["scale"])
        counted = executor.map(partial(_count_contexts, context.scratch, inputs), word_ranges)
        marginals = StoredTable(context.scratch, MARGINALS, tuple(files_of(counted)))
    else:
        total = fsum(executor.map(partial(_smoothed_sum, ppmi.smoothing), word_ranges))
        weights = partial(ppmi_bits, smoothing=ppmi.smoothing, smoothed_sum=total / ppmi.shift)
    weigh = partial(_weigh, inputs, marginals, weights, executor.budget_bytes)
    return Output(files_of(executor.map(weigh, [marginals.only([f]) for f in marginals.files])))


def _count_contexts(scratch: Storage, inputs: Tables, word_range: StoredTable) -> Output:
    """Write marginals with the number of each word's pairs in place of their sum."""
    words = word_range.array("word")
    sizes = np.zeros(word_range.rows, np.int64)
    for rows in inputs[COOCCURRENCE].scan((int(words[0]),), (int(words[-1]),), ["word"]):
        found, counts = np.unique(to_numpy(rows["word"]), return_counts=True)
        sizes[np.searchsorted(words, found)] += counts
    return Output(write_table(scratch, MARGINALS, word=words, total=sizes))


def _smoothed_sum(smoothing: float, marginals: StoredTable) -> float:
    return fsum((marginals.array("total").astype(float) ** smoothing).tolist())


def _weigh(
    inputs: Tables,
    marginals: StoredTable,
    weights: Callable[[Array, Array, Array], Array],
    budget_bytes: int,
    word_range: StoredTable,
) -> Output:
    """Weigh the whole rows of the words in one file of the marginals."""
    storage = inputs.storage
    words, totals = word_range.array("word"), word_range.array("total")
    all_totals = WordValues(marginals, budget_bytes // 2)
    squares = np.zeros(len(words))
    with TableWriter(storage, PPMI) as by_word, TableWriter(storage, PPMI_BY_CONTEXT) as by_context:
        for rows in inputs[COOCCURRENCE].scan((int(words[0]),), (int(words[-1]),)):
            word, other, counts = map(to_numpy, rows.columns)
            near = slice(*np.searchsorted(words, [word[0], word[-1] + 1]))
            starts = np.searchsorted(word, words[near])
            word_totals = np.repeat(totals[near], np.diff(starts, append=len(word)))
            other_totals = all_totals[other]

            bits = weights(counts, word_totals, other_totals)
            squares[near] += np.add.reduceat(bits * bits, starts)
            kept = np.flatnonzero(bits > 0)
            by_word.append(word=word[kept], context=other[kept], ppmi=bits[kept])

            bits = weights(counts, other_totals, word_totals)
            kept = np.flatnonzero(bits > 0)
            by_context.append(context=word[kept], word=other[kept], ppmi=bits[kept])
    kept = np.flatnonzero(squares)
    norms = write_table(storage, PPMI_NORMS, word=words[kept], norm=np.sqrt(squares[kept]))
    return Output([*by_word.files, *by_context.files, *norms])


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("ppmi")
    yield Invariant("PPMI by word and by context", tables[PPMI].rows, tables[PPMI_BY_CONTEXT].rows)


STAGE = Stage(
    name="ppmi",
    version=1,
    settings=(PpmiSettings,),
    reads=(COOCCURRENCE, MARGINALS),
    writes=(PPMI, PPMI_BY_CONTEXT, PPMI_NORMS),
    run=run,
    runs="by default",
    checks=_check,
)
