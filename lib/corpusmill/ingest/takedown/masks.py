"""Hiding what is blocked from the answers of a snapshot.

In a snapshot that was built with today's blocks, only the tables that list records which are not
live still name it. An older one also has it as a live document. For nodes, see `graph.masks`.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_arrow, to_numpy
from corpusmill.corpus import tables as corpus
from corpusmill.corpus.segments import Segment
from corpusmill.errors import InputError
from corpusmill.ingest.takedown.blocker import blocker_of
from corpusmill.pipeline.catalog import built_in_tables
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.reader import Names
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import Table

_NAME_COLUMNS = {
    corpus.DUPLICATES.name: ("id", "representative"),
    corpus.ALIASES.name: ("name", "target"),
    corpus.TOMBSTONES.name: ("id",),
}
_BLOCKED = corpus.STATE_NAMES[corpus.State.BLOCKED]
_ID_IN_REASON = r'(?s)^its id "(?P<id>.*)" is also that of other content'


class _Masks:
    """The mask of each stage. One that is behind sees other rows and nodes, and so has its own."""

    def __init__(self, snapshot: Snapshot, blocklist: Blocklist, kind: type["BlockMask"]) -> None:
        self._snapshot, self._blocklist, self._kind = snapshot, blocklist, kind
        self._made: dict[str, BlockMask] = {}

    def __call__(self, stage: str) -> "BlockMask":
        stage = stage if stage in self._snapshot.behind else "ingest"
        if stage not in self._made:
            self._made[stage] = self._kind(self._snapshot, stage, self._blocklist)
        return self._made[stage]


class BlockMask:
    """Hides what is blocked. Row numbers stay in `documents` and `live`, read side by side."""

    def __init__(self, snapshot: Snapshot, stage: str, blocklist: Blocklist) -> None:
        self._snapshot, self._stage, self._blocklist = snapshot, stage, blocklist
        applied = snapshot.manifest("ingest", seen_by=stage).output.stats["blocks"]
        self._is_older = applied != blocklist.version
        self._stages = [stage] if stage == "ingest" else [stage, "ingest"]
        self._rows: dict[str, Array] = {}

    @classmethod
    def over(cls, snapshot: Snapshot, blocklist: Blocklist) -> Snapshot:
        """The snapshot as it may answer under these blocks."""
        if not blocklist.files:
            return snapshot
        return replace(snapshot, mask_for=_Masks(snapshot, blocklist, cls))

    def needs(self, table: Table) -> Names:
        if table.name in _NAME_COLUMNS:
            return _NAME_COLUMNS[table.name]
        if table.name == corpus.REJECTS.name:
            return ["reason"]
        if self._is_older and table.name == corpus.LIVE.name:
            return ["state"]
        if _is_foreign(table) and (self._is_older or _has_document_rows(table)):
            return ["row"] if _has_document_rows(table) else table.schema.names[:1]
        return None

    def apply(self, table: Table, part: str, rows: pa.Table, numbers: Array) -> pa.Table:
        if table.name == corpus.LIVE.name:
            return _replaced(rows, "state", self.hidden_rows(part)[numbers], _BLOCKED)
        if _is_foreign(table):
            if not _has_document_rows(table):
                raise InputError(
                    f"{table.name} was built before today's blocks, and may hold what they hide. "
                    "Refresh the root, and read its latest snapshot."
                )
            return rows.filter(to_arrow(~self.hidden_rows(part)[to_numpy(rows["row"])]))
        hidden = np.zeros(len(rows), bool)
        for name in self.needs(table) or ():
            names = rows[name]
            if table.name == corpus.REJECTS.name:
                names = pc.struct_field(pc.extract_regex(names, _ID_IN_REASON), "id")
            hidden |= self.blocks(names)
        return rows.filter(to_arrow(~hidden))

    def as_stored(self) -> "_StoredRecordsMask":
        return _StoredRecordsMask(self)

    def blocks(self, names: Column) -> Array:
        return blocker_of(self._blocklist).blocks(names)

    def segment(self, name: str) -> Segment:
        return Segment(name, self._snapshot.tables(*self._stages).part(name))

    def hidden_rows(self, segment: str) -> Array:
        if segment not in self._rows:
            self._rows[segment] = blocker_of(self._blocklist).hides(self.segment(segment))
        return self._rows[segment]


class _StoredRecordsMask:
    """The mask of the tables of records, when they are shown as they are stored."""

    def __init__(self, mask: BlockMask) -> None:
        self._mask = mask

    def as_stored(self) -> "_StoredRecordsMask":
        return self

    def needs(self, table: Table) -> Names:
        own = {
            corpus.DOCUMENTS.name: ["row", "canonical"],
            corpus.LINK_NAMES.name: ["name", "fallback"],
            corpus.LINK_ANCHORS.name: ["anchor"],
        }
        of_quotes = ["row"] if table.quotes_documents else None
        return own.get(table.name) or of_quotes or self._mask.needs(table)

    def apply(self, table: Table, part: str, rows: pa.Table, numbers: Array) -> pa.Table:
        """The names and anchors of links are known by their place, so they are blanked."""
        mask = self._mask
        if table.name == corpus.DOCUMENTS.name:
            rows = _replaced(rows, "canonical", mask.blocks(rows["canonical"]), "")
        if table.quotes_documents:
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


def _is_foreign(table: Table) -> bool:
    """Nothing is known of what the table of a plug-in holds."""
    return table.name not in built_in_tables()


def _has_document_rows(table: Table) -> bool:
    return table.part == "segment" and "row" in table.schema.names


def _replaced(rows: pa.Table, name: str, where: Array, value: str) -> pa.Table:
    values = pc.if_else(to_arrow(where), value, rows[name])
    return rows.set_column(rows.column_names.index(name), rows.schema.field(name), values)
