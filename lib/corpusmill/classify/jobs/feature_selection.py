"""Choosing a model's features: a shuffle counts them, and df or mutual information ranks them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import xlogy

from corpusmill.arrays import Array
from corpusmill.classify.features import FEATURES, Featurizer
from corpusmill.classify.jobs.label_stats import LabelStats, TrainingData
from corpusmill.classify.settings import FeatureSettings
from corpusmill.engine.shuffle import KeyRange, Note, choose_boundaries, shuffle_blocks, spread
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output
from corpusmill.store.writer import write_table

_BYTES_PER_ITEM = 16 << 20


def select_features(
    context: StageContext, data: TrainingData, stats: LabelStats, featurizer: Featurizer
) -> Output:
    """Write the best features. For mutual information, a target is above its mean or not."""
    executor = context.executor
    count = partial(_count, data, stats, featurizer)
    size_bytes = _BYTES_PER_ITEM * (len(data.items) - 1)
    sampled = spread(data.items, executor.slots)
    boundaries = choose_boundaries(executor, lambda item: next(count(0, item)), sampled, size_bytes)
    produce = partial(count, len(boundaries) + 1)
    best = partial(_best, stats.examples, data.outputs.exclusive, featurizer.settings)
    ranges = shuffle_blocks(executor, Rows, produce, data.items, boundaries, best)
    chosen = _top(ranges, featurizer.settings.max)
    return Output(write_table(context.storage, FEATURES, name=chosen.keys, df=chosen["df"]))


def _count(
    data: TrainingData, stats: LabelStats, featurizer: Featurizer, ranges: int, item: Any
) -> Iterator[Any]:
    """Yield each feature's df, in all and in each class, and tell every range the class sizes."""
    for split in data.splits(item):
        counts, names = featurizer.named(split.training.inputs)
        marks = data.outputs.matrix(split.golds)
        if featurizer.settings.select == "df":
            marks = marks[:, :0]
        elif data.task == "values":
            marks = (marks > stats.sums / stats.examples).astype(np.float64)
        counts.data[:] = 1
        df, *by_class = (counts.T @ np.column_stack([np.ones(len(marks)), marks])).T
        yield Rows.of(names, df=df, **{str(at): class_df for at, class_df in enumerate(by_class)})
        yield from (Note(partition, marks.sum(axis=0)) for partition in range(ranges))


def _best(
    examples: int, exclusive: bool, settings: FeatureSettings, arrived: KeyRange[Rows]
) -> Rows:
    sizes = np.sum(arrived.notes, axis=0)
    best = Rows.presorted(pa.array([], pa.string()), df=np.empty(0), score=np.empty(0))
    for rows in arrived.chunks:
        firsts = np.flatnonzero(rows.key_starts())
        df, *by_class = (np.add.reduceat(rows[n], firsts) for n in rows.table.column_names[1:])
        if not by_class:
            score = df
        elif exclusive:
            score = _mutual_information(np.transpose(by_class), sizes)
        else:  # each label counts against its absence, and they are summed
            score = np.zeros(len(df))
            for own, size in zip(by_class, sizes, strict=True):
                both = np.column_stack([own, df - own])
                score += _mutual_information(both, np.array([size, examples - size]))
        summed = Rows.presorted(take(rows.keys, firsts), df=df, score=score.round(12))
        best = _top([best, summed.take(np.flatnonzero(df >= settings.min_df))], settings.max)
    return best


def _mutual_information(class_df: Array, class_sizes: Array) -> Array:
    """Return the information of each feature's presence about the class, in nats."""
    total, nats = class_sizes.sum(), np.zeros(len(class_df))
    for cells in (class_df, class_sizes - class_df):
        expected = cells.sum(axis=1, keepdims=True) * (class_sizes / total)
        nats += xlogy(cells / total, cells / np.maximum(expected, 1e-300)).sum(axis=1)
    return nats


def _top(parts: list[Rows], most: int) -> Rows:
    """Keep the best rows in byte order, which also breaks ties."""
    rows = Rows(pa.concat_tables(part.table for part in parts))
    return rows.take(np.sort(np.argsort(-rows["score"], kind="stable")[:most]))
