"""The tables of the link graph, of its scores, and of citation analysis."""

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

_END = column("node", pa.int64(), "A node.")
_OTHER = column("other", pa.int64(), "The node at the other end.")
_RELATED = (
    _END,
    column("other", pa.int64(), "A related node. They come by falling count, then by id."),
    column("count", pa.int64(), "The nodes that the two have in common."),
)

OUT_LINKS = Table(
    "out_links",
    "The edges by source, in row groups that are small enough to look one node up.",
    (_END, _OTHER),
    key=("node", "other"),
    group_rows=1 << 13,
)
IN_LINKS = Table(
    "in_links", "The same by target.", (_END, _OTHER), key=("node", "other"), group_rows=1 << 13
)
DOCUMENT_HOSTS = Table(
    "document_hosts",
    "The live documents whose host is in their `url` and not in their id.",
    (
        column("id", pa.string(), "The document's id."),
        column("host", pa.string(), "Its host, reversed."),
    ),
    key=("id",),
    group_rows=1 << 12,
)
COCITATION = Table(
    "cocitation", "For each node, those that are most often cited with it.", _RELATED, key=("node",)
)
COUPLING = Table(
    "coupling", "For each node, those that cite most of what it cites.", _RELATED, key=("node",)
)
IMPACT = Table(
    "impact",
    "Each venue in each year after it had papers, up to the latest year of the corpus.",
    (
        column("venue", pa.string(), "The venue."),
        column("year", pa.int64(), "The year of the citing documents."),
        column("citations", pa.int64(), "Their citations of those papers."),
        column("papers", pa.int64(), "The venue's papers of the two years before."),
        column("impact", pa.float64(), "Citations divided by papers."),
    ),
    key=("venue", "year"),
)
