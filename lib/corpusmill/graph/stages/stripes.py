"""Writing a link matrix: its stripes from the sorted keys of the edge shuffle, then its degrees."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corpusmill.arrays import Array
from corpusmill.engine.executor import Executor
from corpusmill.engine.shuffle import KeyRange
from corpusmill.graph.edge_keys import EdgeKeys
from corpusmill.graph.edge_weights import EdgeWeighting, combine_repeats, weights_of
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.tables import WEIGHTED_EDGES
from corpusmill.kernels.counts import Counts
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table
from corpusmill.store.writer import TableWriter, write_table


def write_stripes(
    storage: Storage,
    table: Table,
    keys: EdgeKeys,
    weighting: EdgeWeighting | None,
    arrived: KeyRange[Counts],
) -> Output:
    chunks: Iterator[Array] = (chunk.rows for chunk in arrived.chunks)
    if weighting:
        chunks = combine_repeats(chunks, weighting.sum_repeats)
    files: list[DataFile] = []
    for stripe, runs in keys.by_stripe(chunks):
        with (
            TableWriter(storage, table, str(stripe)) as plain,
            TableWriter(storage, WEIGHTED_EDGES, str(stripe)) as weighted,
        ):
            for rows in runs:
                ends = keys.ends(stripe, rows)
                plain.append(**ends)
                if weighting:
                    weighted.append(**ends, weight=weights_of(rows))
        files += plain.files + weighted.files
    return Output(files)


def write_degrees(executor: Executor, matrix: LinkMatrix) -> list[DataFile]:
    threads = executor.cores_of_each(len(matrix.blocks))
    return files_of(executor.map(partial(_write_degrees, matrix, threads), matrix.blocks))


def _write_degrees(matrix: LinkMatrix, threads: int, block: int) -> Output:
    into, out_of = matrix.count_edges(block, threads)
    columns = {"node": np.arange(*matrix.span(block)), "in_degree": into, "out_degree": out_of}
    return Output(write_table(matrix.tables.storage, matrix.level.degrees, **columns))
