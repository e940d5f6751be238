"""Stored n-gram counts as the tables of a model, so that stupid backoff can score a corpus."""

from functools import partial

import numpy as np

from corpusmill.arrays import to_numpy
from corpusmill.kernels.counts import Counts
from corpusmill.lm.jobs.sort_ngrams import ngram_rows, sort_into_tables
from corpusmill.lm.model import STUPID_BACKOFF, NgramModel
from corpusmill.lm.stupid_backoff import StoredCounts
from corpusmill.lm.symbols import FIRST_WORD, Shape
from corpusmill.lm.tables import NGRAMS
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable
from corpusmill.store.table_set import Tables

_ROWS_PER_TASK = 1 << 20


def stupid_backoff_model(context: StageContext, counts: StoredCounts) -> NgramModel:
    shape = Shape(counts.order, counts.vocabulary.stored.rows)
    tables = [counts.tables[table] for table in NGRAMS.values()]
    slices = [(t, start) for t in tables for start in range(0, t.rows, _ROWS_PER_TASK)]
    rows = sum(table.rows for table in tables)
    read = partial(_read_scores, shape)
    sort = partial(sort_into_tables, context, shape, counts.vocabulary, read, slices, rows)
    files = context.step("convert", lambda: Output(sort())).files
    metadata = {"order": counts.order, "smoothing": STUPID_BACKOFF, "unknown_prob": 0}
    return NgramModel(Tables(context.storage, tuple(files)), counts.vocabulary, metadata)


def _read_scores(shape: Shape, item: tuple[StoredTable, int]) -> Counts:
    stored, start = item
    rows = stored.slice(start, start + _ROWS_PER_TASK)
    with np.errstate(divide="ignore"):  # the start of a sentence scores 0
        logs = np.log10(to_numpy(rows["score"]))
    return ngram_rows(shape, [to_numpy(rows[name]) + FIRST_WORD for name in stored.table.key], logs)
