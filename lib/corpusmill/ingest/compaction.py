"""Merging small or mostly deleted segments. Only deleted rows are left behind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import CAPTURES, DOCUMENTS, LINK_ANCHORS, LINK_NAMES, LINKS, LIVE
from corpusmill.ingest.rewriting import write_links
from corpusmill.store.table import DataFile, Table
from corpusmill.store.writer import write_table

_MOST_DELETED = 0.3


@dataclass(frozen=True)
class Usage:
    segment: Segment
    deleted_rows: int
    is_new: bool
    """Its deleted rows were read only now, and must not undo an erasure by staying."""

    @property
    def deleted_share(self) -> float:
        return self.deleted_rows / self.segment[DOCUMENTS].rows

    @property
    def size_bytes(self) -> float:
        """In memory, of the rows that would be kept."""
        return sum(file.plain_bytes for file in self.segment.tables.files) * (
            1 - self.deleted_share
        )


def plan_merges(
    usages: list[Usage], limit_bytes: int, most_small: int, everything: bool
) -> list[list[Segment]]:
    """Groups of segments that each become one. At most `most_small` small ones are left."""
    small = [usage for usage in usages if usage.size_bytes < limit_bytes / (2 if everything else 4)]
    wasteful = [
        u for u in usages if u.deleted_share > (0 if everything or u.is_new else _MOST_DELETED)
    ]
    chosen = {u.segment.name: u for u in wasteful}
    if everything or len(small) > most_small:
        chosen |= {u.segment.name: u for u in small}
    groups: list[list[Usage]] = []
    for usage in sorted(chosen.values(), key=lambda usage: usage.size_bytes):
        if not groups or sum(u.size_bytes for u in [*groups[-1], usage]) > limit_bytes:
            groups.append([])
        groups[-1].append(usage)
    return [
        [u.segment for u in group] for group in groups if len(group) > 1 or group[0].deleted_rows
    ]


def merge_segments(segments: Sequence[Segment], name: str) -> list[DataFile]:
    storage = segments[0].tables.storage
    kept = np.concatenate([~segment.deleted() for segment in segments])
    files = []
    for table in (DOCUMENTS, LIVE):
        rows = _joined(segments, table).filter(to_arrow(kept))
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        stored = replace(table, columns=tuple(rows.schema))
        files += write_table(storage, stored, name, **columns | {"row": np.arange(len(rows))})
    return files + _merge_captures(segments, kept, name) + _merge_links(segments, kept, name)


def _joined(segments: Sequence[Segment], table: Table) -> pa.Table:
    return pa.concat_tables(segment[table].read() for segment in segments if segment[table].rows)


def _shifts(segments: Sequence[Segment], table: Table, numbered: Table) -> Array:
    """For each row of `table`, the rows of `numbered` in the segments before its own."""
    firsts = np.cumsum([0, *(segment[numbered].rows for segment in segments[:-1])])
    return np.repeat(firsts, [segment[table].rows for segment in segments])


def _merge_captures(segments: Sequence[Segment], kept: Array, name: str) -> list[DataFile]:
    if not any(segment[CAPTURES].rows for segment in segments):
        return []
    captures = _joined(segments, CAPTURES)
    row = to_numpy(captures["row"]) + _shifts(segments, CAPTURES, DOCUMENTS)
    captures = captures.filter(to_arrow(kept[row]))
    columns = dict(zip(captures.column_names, captures.columns, strict=True))
    new_rows = np.cumsum(kept)[row[kept[row]]] - 1
    return write_table(segments[0].tables.storage, CAPTURES, name, **columns | {"row": new_rows})


def _merge_links(segments: Sequence[Segment], kept: Array, name: str) -> list[DataFile]:
    storage, counts = segments[0].tables.storage, [segment[LINKS].rows for segment in segments]
    if not any(counts):
        return []
    row, source, target = map(to_numpy, _joined(segments, LINKS).columns)
    row = row + _shifts(segments, LINKS, DOCUMENTS)
    wanted = kept[row]
    shifts = _shifts(segments, LINKS, LINK_NAMES)
    source, target = ((codes + shifts)[wanted] for codes in (source, target))
    new_rows = np.cumsum(kept)[row[wanted]] - 1
    files = write_links(storage, name, _joined(segments, LINK_NAMES), new_rows, source, target)
    if any(segment[LINK_ANCHORS].rows for segment in segments):
        anchors = [
            chunk
            for segment, count in zip(segments, counts, strict=True)
            for chunk in segment[LINK_ANCHORS].read()[0].chunks or [pa.repeat("", count)]
        ]
        files += write_table(
            storage, LINK_ANCHORS, name, anchor=pa.chunked_array(anchors).filter(to_arrow(wanted))
        )
    return files
