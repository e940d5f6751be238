"""The features of a model: counted over the training examples by a shuffle, and the best kept."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array
from corpusmill.classify.features import FEATURES, Describer
from corpusmill.classify.information import information
from corpusmill.classify.jobs.label_stats import Census, Labelled
from corpusmill.classify.labels import Outputs
from corpusmill.engine.executor import Executor
from corpusmill.engine.shuffle import KeyRange, Note, choose_boundaries, shuffle_blocks, spread
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.store.manifest import Output
from corpusmill.store.storage import Storage
from corpusmill.store.writer import write_table

_BYTES_PER_ITEM = 16 << 20


def choose_features(
    executor: Executor,
    storage: Storage,
    labelled: Labelled,
    census: Census,
    outputs: Outputs,
    describer: Describer,
) -> Output:
    """For mutual information, a target counts as the label of being above its mean."""
    count = partial(_count, labelled, outputs, census.sums / census.examples, describer)
    size_bytes = _BYTES_PER_ITEM * (len(labelled.items) - 1)
    sampled = spread(labelled.items, executor.slots)
    boundaries = choose_boundaries(executor, lambda item: next(count(0, item)), sampled, size_bytes)
    best = partial(_best, census.examples, outputs.exclusive, describer)
    ranges = shuffle_blocks(
        executor, Rows, partial(count, len(boundaries) + 1), labelled.items, boundaries, best
    )
    chosen = _top(ranges, describer.settings.max)
    return Output(write_table(storage, FEATURES, name=chosen.keys, df=chosen["df"]))


def _count(
    labelled: Labelled, outputs: Outputs, means: Array, describer: Describer, ranges: int, item: Any
) -> Iterator[Any]:
    for batch, golds, *_ in labelled.parted(item):
        named, marks = describer.named(batch.inputs), outputs.matrix(golds)
        marks = (marks > means) * 1.0 if outputs.task == "values" else marks
        marks = marks[:, : len(outputs.names) * (describer.settings.select == "information")]
        named.counts.data[:] = 1
        df, *within = (named.counts.T @ np.column_stack([np.ones(len(marks)), marks])).T
        yield Rows.of(named.names, df=df, **{str(at): some for at, some in enumerate(within)})
        yield from (Note(partition, marks.sum(axis=0)) for partition in range(ranges))


def _best(examples: int, exclusive: bool, describer: Describer, arrived: KeyRange[Rows]) -> Rows:
    sizes, settings = np.sum(arrived.notes, axis=0), describer.settings
    best = Rows.presorted(pa.array([], pa.string()), df=np.empty(0), merit=np.empty(0))
    for rows in arrived.chunks:
        firsts = np.flatnonzero(rows.key_starts())
        df, *within = (np.add.reduceat(rows[name], firsts) for name in rows.table.column_names[1:])
        merit = information(df, np.transpose(within), sizes, examples, exclusive) if within else df
        summed = Rows.presorted(take(rows.keys, firsts), df=df, merit=merit.round(12))
        best = _top([best, summed.take(np.flatnonzero(df >= settings.min_df))], settings.max)
    return best


def _top(parts: list[Rows], most: int) -> Rows:
    """They stay in byte order, which also decides among equals."""
    rows = Rows(pa.concat_tables(part.table for part in parts))
    return rows.take(np.sort(np.argsort(-rows["merit"], kind="stable")[:most]))
