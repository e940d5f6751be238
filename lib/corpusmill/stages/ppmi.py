"""Weigh pairs by positive PMI. The pair table is symmetric, so one pass gives both orders."""

from functools import partial
from math import fsum

import numpy as np

from corpusmill.config import Settings
from corpusmill.spark.context import StageContext
from corpusmill.stages.stage import Stage
from corpusmill.store.arrays import to_numpy
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.vectors.lookup import WordValues
from corpusmill.vectors.ppmi import ppmi_bits
from corpusmill.vectors.tables import COOCCURRENCE, MARGINALS, PPMI, PPMI_BY_CONTEXT, PPMI_NORMS


def run(context: StageContext, settings: Settings) -> Output:
    cluster, smoothing = context.cluster, settings.ppmi.smoothing
    marginals = context.inputs[MARGINALS]
    word_ranges = [marginals.only([file]) for file in marginals.files]
    smoothed_sum = fsum(cluster.map(partial(_smoothed_sum, smoothing), word_ranges))
    weigh = partial(_weigh, context.inputs, smoothing, smoothed_sum, cluster.budget_bytes)
    return Output(files_of(cluster.map(weigh, word_ranges)))


def _smoothed_sum(smoothing: float, marginals: StoredTable) -> float:
    return fsum((marginals.array("total").astype(float) ** smoothing).tolist())


def _weigh(
    inputs: Tables, smoothing: float, smoothed_sum: float, budget_bytes: int, own: StoredTable
) -> Output:
    """The whole rows of the words in one file of the marginals."""
    storage, words, totals = inputs.storage, own.array("word"), own.array("total")
    all_totals = WordValues(inputs[MARGINALS], budget_bytes // 2)
    squares = np.zeros(len(words))
    with TableWriter(storage, PPMI) as by_word, TableWriter(storage, PPMI_BY_CONTEXT) as by_context:
        for rows in inputs[COOCCURRENCE].scan(own.files[0].first, own.files[0].last):
            word, other, counts = map(to_numpy, rows.columns)
            near = slice(*np.searchsorted(words, [word[0], word[-1] + 1]))
            starts = np.searchsorted(word, words[near])
            mine = np.repeat(totals[near], np.diff(starts, append=len(word)))
            theirs = all_totals[other]

            bits = ppmi_bits(counts, mine, theirs, smoothing, smoothed_sum)
            squares[near] += np.add.reduceat(bits * bits, starts)
            kept = np.flatnonzero(bits > 0)
            by_word.append(word=word[kept], context=other[kept], ppmi=bits[kept])

            bits = ppmi_bits(counts, theirs, mine, smoothing, smoothed_sum)
            kept = np.flatnonzero(bits > 0)
            by_context.append(context=word[kept], word=other[kept], ppmi=bits[kept])
    kept = np.flatnonzero(squares)
    norms = write_table(storage, PPMI_NORMS, word=words[kept], norm=np.sqrt(squares[kept]))
    return Output([*by_word.files, *by_context.files, *norms])


STAGE = Stage(
    name="ppmi",
    version=1,
    settings=("ppmi",),
    reads=(COOCCURRENCE, MARGINALS),
    writes=(PPMI, PPMI_BY_CONTEXT, PPMI_NORMS),
    run=run,
)
