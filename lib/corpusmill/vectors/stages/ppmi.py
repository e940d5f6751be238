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
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.vectors.lookup import WordValues
from corpusmill.vectors.ppmi import ppmi_bits, tfidf_weights
from corpusmill.vectors.settings import PpmiSettings
from corpusmill.vectors.tables import COOCCURRENCE, MARGINALS, PPMI, PPMI_BY_CONTEXT, PPMI_NORMS


def run(context: StageContext, settings: Settings) -> Output:
    executor, own, marginals = context.executor, settings[PpmiSettings], context.inputs[MARGINALS]
    word_ranges = [marginals.only([file]) for file in marginals.files]
    if own.weighting == "tfidf":
        counted = executor.map(
            partial(_count_contexts, context.scratch, context.inputs), word_ranges
        )
        figures = StoredTable(context.scratch, MARGINALS, tuple(files_of(counted)))
        weights = partial(tfidf_weights, marginals.rows, context.stats["cooccurrence"]["scale"])
    else:
        smoothed_sum = fsum(executor.map(partial(_smoothed_sum, own.smoothing), word_ranges))
        weights = partial(ppmi_bits, smoothing=own.smoothing, smoothed_sum=smoothed_sum / own.shift)
        figures = marginals
    weigh = partial(_weigh, context.inputs, figures, weights, executor.budget_bytes)
    return Output(files_of(executor.map(weigh, [figures.only([file]) for file in figures.files])))


def _count_contexts(scratch: Storage, inputs: Tables, own: StoredTable) -> Output:
    """Marginals with the number of each word's pairs in place of their sum."""
    words, sizes = own.array("word"), np.zeros(own.rows, np.int64)
    for rows in inputs[COOCCURRENCE].scan(own.files[0].first, own.files[0].last, ["word"]):
        found, counts = np.unique(to_numpy(rows["word"]), return_counts=True)
        sizes[np.searchsorted(words, found)] += counts
    return Output(write_table(scratch, MARGINALS, word=words, total=sizes))


def _smoothed_sum(smoothing: float, marginals: StoredTable) -> float:
    return fsum((marginals.array("total").astype(float) ** smoothing).tolist())


def _weigh(
    inputs: Tables,
    figures: StoredTable,
    weights: Callable[[Array, Array, Array], Array],
    budget_bytes: int,
    own: StoredTable,
) -> Output:
    """The whole rows of the words in one file of the marginals."""
    storage, words, totals = inputs.storage, own.array("word"), own.array("total")
    all_totals = WordValues(figures, budget_bytes // 2)
    squares = np.zeros(len(words))
    with TableWriter(storage, PPMI) as by_word, TableWriter(storage, PPMI_BY_CONTEXT) as by_context:
        for rows in inputs[COOCCURRENCE].scan(own.files[0].first, own.files[0].last):
            word, other, counts = map(to_numpy, rows.columns)
            near = slice(*np.searchsorted(words, [word[0], word[-1] + 1]))
            starts = np.searchsorted(word, words[near])
            mine = np.repeat(totals[near], np.diff(starts, append=len(word)))
            theirs = all_totals[other]

            bits = weights(counts, mine, theirs)
            squares[near] += np.add.reduceat(bits * bits, starts)
            kept = np.flatnonzero(bits > 0)
            by_word.append(word=word[kept], context=other[kept], ppmi=bits[kept])

            bits = weights(counts, theirs, mine)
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
