"""From sorted keys of stripe, source and place in the stripe to edges, and on to degrees."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from corpusmill.arrays import Array
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.kernels.keys import KeyLayout
from corpusmill.store.manifest import Output
from corpusmill.store.table import Table
from corpusmill.store.writer import write_table


def by_stripe(layout: KeyLayout, chunks: Iterable[Array]) -> Iterator[tuple[int, Iterator[Array]]]:
    pieces = (
        rows
        for chunk in chunks
        for rows in np.split(chunk, np.flatnonzero(np.diff(layout.unpack(chunk, 0))) + 1)
    )
    return groupby(pieces, lambda rows: int(layout.unpack(rows[:1], 0)[0]))


def write_degrees(matrix: LinkMatrix, table: Table, threads: int, piece: int) -> Output:
    into, out_of = matrix.count_edges(piece, threads)
    nodes = np.arange(*matrix.span(piece))
    storage = matrix.tables.storage
    return Output(write_table(storage, table, node=nodes, in_degree=into, out_degree=out_of))
