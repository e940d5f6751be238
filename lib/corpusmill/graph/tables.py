"""The tables of the link graph and its ranks."""

import pyarrow as pa

from corpusmill.corpus.tables import ROW
from corpusmill.store.table import Table, column

_NODE = column("node", pa.int64(), "The rank of the id in byte order, which is its row number.")
_ID = column("id", pa.string(), "A document's id, or a link's end outside the corpus.")

NODES = Table(
    "nodes",
    "The live documents and the ends of their links.",
    (_NODE, _ID, column("documents", pa.int8(), "1 for a document, else 0.")),
    key=("id",),
    group_rows=1 << 14,
)
DOCUMENT_NODES = Table(
    "document_nodes",
    "The node of each row of `documents`.",
    (ROW, column("node", pa.int64(), "Its node; -1 for a row that is not live.")),
    key=("row",),
    part="segment",
    group_rows=1 << 20,
)
EDGES = Table(
    "edges",
    "Distinct links. A stripe holds those into one range of `block_nodes` nodes.",
    (column("source", pa.int64(), "A node."), column("target", pa.int64(), "A node.")),
    key=("source", "target"),
    part="stripe",
    rebuild_gives="other order",
)
WEIGHTED_EDGES = Table(
    "weighted_edges",
    "The rows of `edges` with their weights. It is empty unless links have weights.",
    (*EDGES.columns, column("weight", pa.float64(), "That of the heaviest link, or the sum.")),
    key=EDGES.key,
    part=EDGES.part,
    rebuild_gives="other order",
)
DEGREES = Table(
    "degrees",
    "The edges at each node.",
    (
        _NODE,
        column("in_degree", pa.int64(), "The edges into it."),
        column("out_degree", pa.int64(), "The edges out of it."),
    ),
    key=("node",),
)
PAGERANK = Table(
    "pagerank",
    "The PageRank of each node.",
    (_NODE, _ID, column("pagerank", pa.float64(), "The ranks sum to 1.")),
    key=("node",),
)
HITS = Table(
    "hits",
    "The HITS scores of each node.",
    (
        _NODE,
        _ID,
        column("authority", pa.float64(), "The vector has unit L2 length."),
        column("hub", pa.float64(), "The vector has unit L2 length."),
    ),
    key=("node",),
)
