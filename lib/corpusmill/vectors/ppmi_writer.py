"""Weighing every pair. Counts and marginals go in; `ppmi` and its norms come out, by word."""

from functools import partial

import numpy as np

from corpusmill.arrays import to_numpy
from corpusmill.engine.executor import Executor
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.vectors.ppmi import PairWeights, smoothed_sum, to_six_digits
from corpusmill.vectors.settings import PpmiSettings
from corpusmill.vectors.tables import CONTEXT_SIZES, COOCCURRENCE, MARGINALS, PPMI, PPMI_NORMS
from corpusmill.vectors.word_values import WordValues

_WordRange = tuple[StoredTable, StoredTable]
"""One file of the marginals, and the files that hold the pairs of its words."""


def write_ppmi(executor: Executor, counts: Tables, settings: PpmiSettings, scale: int) -> Output:
    ranges = _word_ranges(counts[MARGINALS], counts[COOCCURRENCE])
    stats: Json = {"smoothed_sum": None}
    sizes = []
    if settings.weighting == "tfidf":
        sizes = files_of(executor.map(_write_context_sizes, ranges))
    else:
        sums = executor.map(partial(smoothed_sum, settings.smoothing), [own for own, _ in ranges])
        stats["smoothed_sum"] = float(sum(sums))
    by_word = Tables(counts.storage, (*counts[MARGINALS].files, *sizes))
    weights = PairWeights.of(settings, by_word, scale, stats)
    weighed = executor.map(partial(_weigh, weights, executor.shuffle_bytes // 2), ranges)
    return Output([*files_of(weighed), *sizes], stats)


def _word_ranges(marginals: StoredTable, pairs: StoredTable) -> list[_WordRange]:
    firsts = np.array([file.first[0] for file in pairs.files])
    lasts = np.array([file.last[0] for file in pairs.files])
    ranges = []
    for file in marginals.files:
        start, stop = lasts.searchsorted(file.first[0]), firsts.searchsorted(file.last[0], "right")
        ranges.append((marginals.only([file]), pairs.only(pairs.files[start:stop])))
    return ranges


def _write_context_sizes(word_range: _WordRange) -> Output:
    marginals, pairs = word_range
    words = marginals.array("word")
    sizes = np.zeros(len(words), np.int64)
    for rows in pairs.scan((int(words[0]),), (int(words[-1]),), ["word"]):
        found, counts = np.unique(to_numpy(rows["word"]), return_counts=True)
        sizes[np.searchsorted(words, found)] += counts
    return Output(write_table(pairs.storage, CONTEXT_SIZES, context=words, words=sizes))


def _weigh(weights: PairWeights, budget_bytes: int, word_range: _WordRange) -> Output:
    """Weigh the whole rows of the words in one file of the marginals."""
    marginals, pairs = word_range
    words, totals = map(to_numpy, marginals.read().columns)
    context_values = WordValues(weights.context_values, budget_bytes)
    squares = np.zeros(len(words))
    with TableWriter(pairs.storage, PPMI) as writer:
        for rows in context_values.batched(pairs.scan((int(words[0]),), (int(words[-1]),))):
            word, context, counts = map(to_numpy, rows.columns)
            near = slice(*np.searchsorted(words, [word[0], word[-1] + 1]))
            starts = np.searchsorted(word, words[near])
            word_totals = totals[near].astype(float).repeat(np.diff(starts, append=len(word)))
            bits = weights.formula(counts, word_totals, context_values[context])
            squares[near] += np.add.reduceat(bits * bits, starts)
            kept = np.flatnonzero(bits > 0)
            word, context, bits = (values.take(kept) for values in (word, context, bits))
            writer.append(word=word, context=context, ppmi=to_six_digits(bits))
    kept = np.flatnonzero(squares)
    norms = write_table(pairs.storage, PPMI_NORMS, word=words[kept], norm=np.sqrt(squares[kept]))
    return Output([*writer.files, *norms])
