"""Numbering the groups of nodes that have the same name, such as the pages of each host."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column, contiguous, to_numpy
from corpusmill.engine.dense_ids import Numbering, assign_ids, listed
from corpusmill.engine.relation import Source
from corpusmill.engine.scatter import ABSENT, Target
from corpusmill.graph.host_names import reverse
from corpusmill.graph.levels import Level
from corpusmill.kernels.rows import Rows
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output, files_of, total_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table, column
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.text.tables import WORD_IDS

_NODE = column("node", pa.int64(), "A node.")
_NAME = column("name", pa.string(), "The reversed name of a group.")
_COUNT = column("count", pa.int64(), "The nodes in the group.")
_NAMES = Table("names", "The distinct names in one batch of nodes.", (_NAME, _COUNT))
_CODES = Table(
    "codes", "The name of each node.", (_NODE, column("code", pa.int32(), "Its row, or -1."))
)
_NUMBERED = Table("numbered", "The names of all batches.", (_NODE, _NAME, _COUNT), key=("name",))
_GROUPS = Table(
    "groups",
    "The node that each node is merged into.",
    (_NODE, column("group", pa.int64(), "A node of the level above, or -1.")),
    key=("node",),
)
_IDS = replace(WORD_IDS, name="group_ids")


def node_batches(context: StageContext, nodes: int) -> range:
    """Return the first node of each batch. One task names the nodes of one batch."""
    return range(0, nodes, max(min(context.executor.budget_bytes // 1024, 1 << 20), 16))


def save_names(scratch: Storage, first: int, names: Column) -> Tables:
    """Save the reversed names of the nodes from `first` on; null leaves a node out.

    Each name is kept once, so that a host with very many pages does not weigh on one task.
    """
    coded = contiguous(names).dictionary_encode()
    codes = to_numpy(coded.indices.fill_null(ABSENT))
    counts = np.bincount(codes[codes != ABSENT])
    files = write_table(scratch, _NAMES, name=coded.dictionary, count=counts)
    files += write_table(scratch, _CODES, node=first + np.arange(len(codes)), code=codes)
    return Tables(scratch, tuple(files))


def number_groups(
    context: StageContext, level: Level, batches: list[Tables]
) -> tuple[Output, StoredTable]:
    """Write the level's nodes. Also return the table that maps each node below to one of them."""
    scratch = context.scratch
    sizes = [batch[_NAMES].rows for batch in batches]
    names, ids = assign_ids(
        replace(context, storage=scratch),
        Numbering(_NUMBERED, _IDS, scratch),
        [Source(partial(_listed, n, batches[n]), size) for n, size in enumerate(sizes) if size],
        [Target(str(number), size) for number, size in enumerate(sizes)],
        [partial(_write_groups, batch) for batch in batches],
    )
    numbered = [Tables(scratch, (file,))[_NUMBERED] for file in names]
    nodes = context.executor.map(partial(_write_nodes, context.storage, level), numbered)
    written = Output(files_of(nodes), {"members": total_of(nodes, "members")})
    return written, Tables(scratch, tuple(ids))[_GROUPS]


def _listed(number: int, batch: Tables) -> Iterator[Rows]:
    rows = batch[_NAMES].read()
    yield listed(rows["name"], number, np.arange(len(rows)), to_numpy(rows["count"])).sorted()


def _write_groups(batch: Tables, ids: Array) -> list[DataFile]:
    rows = batch[_CODES].read()
    groups = np.append(ids, ABSENT)[to_numpy(rows["code"])]
    return write_table(batch.storage, _GROUPS, node=rows["node"], group=groups)


def _write_nodes(storage: Storage, level: Level, numbered: StoredTable) -> Output:
    members = 0
    with TableWriter(storage, level.nodes) as writer:
        for rows in numbered.batches():
            ids = list(map(reverse, rows["name"].to_pylist()))
            columns = (rows["node"], ids, rows["name"], rows["count"])
            writer.append(**dict(zip(level.nodes.schema.names, columns, strict=True)))
            members += int(to_numpy(rows["count"]).sum())
    return Output(writer.files, {"members": members})
