"""Hiding the nodes of blocked documents, in a snapshot that was built before the takedown."""

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.graph import tables as graph
from corpusmill.graph.levels import LEVELS, PAGE, Level
from corpusmill.graph.neighbours import links_of
from corpusmill.ingest.takedown.blocker import blocker_of
from corpusmill.ingest.takedown.masks import BlockMask
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.reader import Names
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import Table
from corpusmill.store.table_set import Tables

_LEVEL_OF = {table.name: level for level in LEVELS.values() for table in level.tables}
_LINKS = graph.IN_LINKS, graph.OUT_LINKS, graph.COCITATION, graph.COUPLING
_LEVEL_OF |= {table.name: PAGE for table in _LINKS}
_NODE_COLUMNS = ("node", "other", "source", "target", "page")


class GraphMask(BlockMask):
    """Hides nodes and their edges, beside documents."""

    def __init__(self, snapshot: Snapshot, stage: str, blocklist: Blocklist) -> None:
        super().__init__(snapshot, stage, blocklist)
        self._nodes: dict[str, Array] = {}

    def needs(self, table: Table) -> Names:
        if table.name == graph.DOCUMENT_HOSTS.name:
            return ["id"]
        if self._is_older and table.name in _LEVEL_OF:
            return [name for name in _NODE_COLUMNS if name in table.schema.names]
        return super().needs(table)

    def apply(self, table: Table, part: str, rows: pa.Table, numbers: Array) -> pa.Table:
        if table.name not in _LEVEL_OF:
            return super().apply(table, part, rows, numbers)
        hidden = np.zeros(len(rows), bool)
        for name in self.needs(table) or ():
            level = PAGE if name == "page" else _LEVEL_OF[table.name]
            hidden |= np.isin(to_numpy(rows[name]), self._hidden_nodes(level))
        return rows.filter(to_arrow(~hidden))

    def _hidden_nodes(self, level: Level) -> Array:
        if level.name not in self._nodes:
            self._nodes[level.name] = np.unique(np.concatenate(self._find_nodes(level)))
        return self._nodes[level.name]

    def _find_nodes(self, level: Level) -> list[Array]:
        blocker = blocker_of(self._blocklist)
        found = [np.empty(0, np.int64)]
        manifest = self._snapshot.manifest(level.stage, seen_by=self._stage)
        tables = Tables(self._snapshot.storage, tuple(manifest.output.files))
        is_blocked = blocker.blocks if level == PAGE else blocker.blocks_hosts
        for rows in tables[level.nodes].batches(["node", "id"], groups_at_once=8):
            found.append(to_numpy(rows["node"])[is_blocked(rows["id"])])
        for file in tables[graph.DOCUMENT_NODES].files:
            nodes = tables[graph.DOCUMENT_NODES].only([file]).array("node")
            found.append(nodes[self.hidden_rows(file.part)])
        if level == PAGE:
            found.append(_known_only_from(np.unique(np.concatenate(found)), tables))
        return found


def _known_only_from(hidden: Array, tables: Tables) -> Array:
    """Return the nodes that are in the graph only because the hidden nodes link to them."""
    links = [target for _, target in links_of(tables[PAGE.edges], hidden)]
    targets, counts = np.unique(np.concatenate([hidden[:0], *links]), return_counts=True)
    degrees = tables[PAGE.degrees]
    is_end = np.array(degrees.values("out_degree", targets)) == 0
    ends = targets[is_end & (np.array(degrees.values("in_degree", targets)) == counts)]
    return ends[np.array(tables[PAGE.nodes].values("documents", ends)) == 0]
