"""Hiding what is blocked from the answers of a snapshot.

In a snapshot that was built with today's blocks, only the tables that list records which are not
live still name it. An older one also has it as a live document and as a node.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.corpus import tables as corpus
from corpusmill.corpus.segments import Segment
from corpusmill.graph import citation_tables as citations
from corpusmill.graph.levels import LEVELS, PAGE, Level
from corpusmill.graph.subgraph import edges_from
from corpusmill.graph.tables import DOCUMENT_NODES, WEIGHTED_EDGES
from corpusmill.store.arrays import Array, Column, to_arrow, to_numpy
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.reader import Names, Tables
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import Table
from corpusmill.takedown.blocker import blocker_of

_NAME_COLUMNS = {
    corpus.DUPLICATES.name: ("id", "representative"),
    corpus.ALIASES.name: ("name", "target"),
    corpus.TOMBSTONES.name: ("id",),
    citations.DOCUMENT_HOSTS.name: ("id",),
}
_LEVEL_OF = {table.name: level for level in LEVELS.values() for table in level.tables}
_LEVEL_OF |= {
    table.name: PAGE
    for table in (
        *(WEIGHTED_EDGES, citations.IN_LINKS, citations.OUT_LINKS),
        *(citations.COCITATION, citations.COUPLING),
    )
}
_NODE_COLUMNS = ("node", "other", "source", "target")
_ID_IN_REASON = r'(?s)^its id "(?P<id>.*)" is also that of other content'


def masked(snapshot: Snapshot, blocklist: Blocklist) -> Snapshot:
    return replace(snapshot, mask_for=_Masks(snapshot, blocklist))


class _Masks:
    """A stage that is behind sees other rows and nodes than the rest, and so has its own mask."""

    def __init__(self, snapshot: Snapshot, blocklist: Blocklist) -> None:
        self._snapshot, self._blocklist = snapshot, blocklist
        self._made: dict[str, BlockMask] = {}

    def __call__(self, stage: str) -> "BlockMask":
        stage = stage if stage in self._snapshot.behind else "ingest"
        if stage not in self._made:
            self._made[stage] = BlockMask(self._snapshot, stage, self._blocklist)
        return self._made[stage]


class BlockMask:
    """It keeps row numbers as they are in `documents` and `live`, which are read side by side."""

    def __init__(self, snapshot: Snapshot, stage: str, blocklist: Blocklist) -> None:
        self._snapshot, self._stage, self._blocklist = snapshot, stage, blocklist
        applied = snapshot.manifest("ingest", seen_by=stage).output.stats["blocks"]
        self._is_older = applied != blocklist.version
        self._segments = snapshot.tables(stage, *{"ingest"} - {stage}).by_part()
        self._rows: dict[str, Array] = {}
        self._nodes: dict[str, Array] = {}

    def needs(self, table: Table) -> Names:
        if table.name in _NAME_COLUMNS:
            return _NAME_COLUMNS[table.name]
        if table.name == corpus.REJECTS.name:
            return ["reason"]
        if self._is_older and table.name == corpus.LIVE.name:
            return ["state"]
        if self._is_older and table.name in _LEVEL_OF:
            return [name for name in _NODE_COLUMNS if name in table.schema.names]
        return None

    def apply(self, table: Table, part: str, rows: pa.Table, numbers: Array) -> pa.Table:
        if table.name == corpus.LIVE.name:
            return _replaced(rows, "state", self.hidden_rows(part)[numbers], corpus.BLOCKED_STATE)
        hidden = np.zeros(len(rows), bool)
        for name in self.needs(table) or ():
            if table.name in _LEVEL_OF:
                hidden |= np.isin(to_numpy(rows[name]), self._hidden_nodes(_LEVEL_OF[table.name]))
            elif table.name == corpus.REJECTS.name:
                hidden |= self.blocks(
                    pc.struct_field(pc.extract_regex(rows[name], _ID_IN_REASON), "id")
                )
            else:
                hidden |= self.blocks(rows[name])
        return rows.filter(to_arrow(~hidden))

    def as_stored(self) -> "_StoredRecordsMask":
        return _StoredRecordsMask(self)

    def blocks(self, names: Column) -> Array:
        return blocker_of(self._blocklist).blocks(names)

    def segment(self, name: str) -> Segment:
        return Segment(name, self._segments[name])

    def hidden_rows(self, segment: str) -> Array:
        if segment not in self._rows:
            self._rows[segment] = blocker_of(self._blocklist).hides(self.segment(segment))
        return self._rows[segment]

    def _hidden_nodes(self, level: Level) -> Array:
        if level.name not in self._nodes:
            self._nodes[level.name] = np.unique(np.concatenate(self._find_nodes(level)))
        return self._nodes[level.name]

    def _find_nodes(self, level: Level) -> list[Array]:
        blocker, found = blocker_of(self._blocklist), [np.empty(0, np.int64)]
        graph = self._snapshot.manifest(level.stage, seen_by=self._stage)
        tables = Tables(self._snapshot.storage, tuple(graph.output.files))
        is_blocked = blocker.blocks if level == PAGE else blocker.blocks_hosts
        for rows in tables[level.nodes].batches(["node", "id"], groups_at_once=8):
            found.append(to_numpy(rows["node"])[is_blocked(rows["id"])])
        for file in tables[DOCUMENT_NODES].files:
            nodes = tables[DOCUMENT_NODES].only([file]).array("node")
            found.append(nodes[self.hidden_rows(file.part)])
        if level == PAGE:
            found.append(_known_only_from(np.unique(np.concatenate(found)), tables))
        return found


class _StoredRecordsMask:
    """For the tables of records when they are shown as they are stored."""

    def __init__(self, mask: BlockMask) -> None:
        self._mask = mask

    def as_stored(self) -> "_StoredRecordsMask":
        return self

    def needs(self, table: Table) -> Names:
        own = {
            corpus.DOCUMENTS.name: ["row", "canonical"],
            corpus.CAPTURES.name: ["row"],
            corpus.LINK_NAMES.name: ["name", "fallback"],
            corpus.LINK_ANCHORS.name: ["anchor"],
        }
        return own.get(table.name) or self._mask.needs(table)

    def apply(self, table: Table, part: str, rows: pa.Table, numbers: Array) -> pa.Table:
        """The names and anchors of links are known by their place, so they are blanked."""
        mask = self._mask
        if table.name == corpus.DOCUMENTS.name:
            rows = _replaced(rows, "canonical", mask.blocks(rows["canonical"]), "")
        if table.name in (corpus.DOCUMENTS.name, corpus.CAPTURES.name):
            return rows.filter(to_arrow(~mask.hidden_rows(part)[to_numpy(rows["row"])]))
        if table.name == corpus.LINK_NAMES.name:
            holders, *ends = map(to_numpy, mask.segment(part)[corpus.LINKS].read().columns)
            if mask.segment(part)[corpus.DOCUMENTS].rows:
                ends = [codes[~mask.hidden_rows(part)[holders]] for codes in ends]
            hidden = ~np.isin(numbers, np.concatenate(ends))
            hidden |= mask.blocks(rows["name"]) | mask.blocks(rows["fallback"])
            return _replaced(_replaced(rows, "name", hidden, ""), "fallback", hidden, "")
        if table.name == corpus.LINK_ANCHORS.name:
            holders = mask.segment(part)[corpus.LINKS].array("row")[numbers]
            return _replaced(rows, "anchor", mask.hidden_rows(part)[holders], "")
        return mask.apply(table, part, rows, numbers)


def _known_only_from(hidden: Array, tables: Tables) -> Array:
    """The nodes that are in the graph for no other reason than the links of these."""
    links = [target for _, target in edges_from(tables[PAGE.edges], hidden)]
    targets, counts = np.unique(np.concatenate([hidden[:0], *links]), return_counts=True)
    degrees = tables[PAGE.degrees]
    is_end = np.array(degrees.values("out_degree", targets)) == 0
    ends = targets[is_end & (np.array(degrees.values("in_degree", targets)) == counts)]
    return ends[np.array(tables[PAGE.nodes].values("documents", ends)) == 0]


def _replaced(rows: pa.Table, name: str, where: Array, value: str) -> pa.Table:
    values = pc.if_else(to_arrow(where), value, rows[name])
    return rows.set_column(rows.column_names.index(name), rows.schema.field(name), values)
