"""The links of each node, for looking up, and the tables of citation analysis."""

import pyarrow as pa

from corpusmill.store.table import Table, column

_NODE = column("node", pa.int64(), "A node.")
_OTHER = column("other", pa.int64(), "The node at the other end.")
_RELATED = (
    _NODE,
    column("other", pa.int64(), "A related node. They come by falling count, then by id."),
    column("count", pa.int64(), "The nodes that the two have in common."),
)

OUT_LINKS = Table(
    "out_links",
    "The edges by source, in row groups that are small enough to look one node up.",
    (_NODE, _OTHER),
    key=("node", "other"),
    group_rows=1 << 13,
)
IN_LINKS = Table(
    "in_links", "The same by target.", (_NODE, _OTHER), key=("node", "other"), group_rows=1 << 13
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
