"""Merging small or mostly deleted segments. Only deleted rows are left behind."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, columns_of, to_arrow, to_numpy
from corpusmill.corpus.fields.reader import documents_in
from corpusmill.corpus.fields.stored import Cells, kept_cells, with_fields
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import (
    CAPTURES,
    DOCUMENTS,
    DUPLICATES,
    LINK_ANCHORS,
    LINK_NAMES,
    LINKS,
    LIVE,
)
from corpusmill.ingest.change import IngestContext
from corpusmill.ingest.rewrite_segment import write_links
from corpusmill.ingest.settings import InputSettings, RefreshSettings
from corpusmill.pipeline.settings import Settings
from corpusmill.store.manifest import Output, content_fingerprint, files_of, reuse_part
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table

_MOST_DELETED = 0.3


@dataclass(frozen=True)
class _Usage:
    segment: Segment
    deleted_rows: int
    is_new: bool
    """Its deleted rows were read only now, and must not undo an erasure by staying."""

    @cached_property
    def deleted_fraction(self) -> float:
        return self.deleted_rows / self.segment[DOCUMENTS].rows

    @cached_property
    def size_bytes(self) -> float:
        """The memory that the rows to be kept would take."""
        plain_bytes = sum(file.plain_bytes for file in self.segment.tables.files)
        return plain_bytes * (1 - self.deleted_fraction)


def compacted(
    context: IngestContext, files: list[DataFile], deleted_rows: dict[str, int], settings: Settings
) -> list[DataFile]:
    """The files after merging, which leaves at most `refresh.small_segments` small segments."""
    change = context.change
    if change.base is None:
        return files
    own = tuple(file for file in files if file.table != DUPLICATES.name)
    segments = segments_with(Tables(context.storage, own), DOCUMENTS)
    stored = {file.part for file in change.base.output.files}
    usages = [_Usage(s, deleted_rows[s.name], s.name not in stored) for s in segments]
    in_use = [usage for usage in usages if usage.deleted_fraction < 1]
    most_small = settings[RefreshSettings].small_segments
    groups = _plan_merges(in_use, context.segment_bytes, most_small, change.compact)
    gone = {usage.segment.name for usage in usages if usage.deleted_fraction == 1}
    gone |= {segment.name for group in groups for segment in group}
    merged = files_of(
        context.executor.map(partial(_merge, settings[InputSettings].named_fields), groups)
    )
    # Duplicates name no row, so their files outlast their segments.
    duplicates = [
        replace(f, part="") for f in files if f.part in gone and f.table == DUPLICATES.name
    ]
    return [file for file in files if file.part not in gone] + duplicates + merged


def _plan_merges(
    usages: list[_Usage], limit_bytes: int, most_small: int, everything: bool
) -> list[list[Segment]]:
    """Choose the groups of segments that each become one."""
    small = [usage for usage in usages if usage.size_bytes < limit_bytes / (2 if everything else 4)]
    wasteful = [
        u for u in usages if u.deleted_fraction > (0 if everything or u.is_new else _MOST_DELETED)
    ]
    chosen = {u.segment.name: u for u in wasteful}
    if everything or len(small) > most_small:
        chosen |= {u.segment.name: u for u in small}
    groups: list[list[_Usage]] = []
    held_bytes = 0.0
    for usage in sorted(chosen.values(), key=lambda usage: usage.size_bytes):
        if not groups or held_bytes + usage.size_bytes > limit_bytes:
            groups.append([])
            held_bytes = 0
        groups[-1].append(usage)
        held_bytes += usage.size_bytes
    return [
        [u.segment for u in group] for group in groups if len(group) > 1 or group[0].deleted_rows
    ]


def _merge(named: list[str], segments: list[Segment]) -> Output:
    storage = segments[0].tables.storage
    content = content_fingerprint(file for segment in segments for file in segment.tables.files)
    write = partial(_write_merged, storage, segments, named, f"s{content[:16]}")
    return reuse_part(storage, "ingest", {"merge": content}, write)


def _write_merged(storage: Storage, segments: list[Segment], named: list[str], name: str) -> Output:
    kept = np.concatenate([~segment.deleted() for segment in segments])
    new_rows = np.cumsum(kept) - 1
    files = []
    for table in (DOCUMENTS, LIVE, CAPTURES):
        if any(segment[table].rows for segment in segments):
            rows = _joined(segments, table)
            row = to_numpy(rows["row"]) + _shifts(segments, table, DOCUMENTS)
            columns = columns_of(rows.filter(to_arrow(kept[row])))
            columns["row"] = new_rows[row[kept[row]]]
            if table is DOCUMENTS:
                table, columns = with_fields(columns, _kept_fields(segments, named), named)
            files += write_table(storage, table, name, **columns)
    return Output(files + _merge_links(storage, segments, kept, name))


def _joined(segments: list[Segment], table: Table) -> pa.Table:
    stored = (documents_in(s.tables, []) if table is DOCUMENTS else s[table] for s in segments)
    return pa.concat_tables(each.read(table.schema.names) for each in stored if each.rows)


def _kept_fields(segments: list[Segment], named: list[str]) -> list[Cells]:
    """The fields of the rows that are not deleted, under their new row numbers."""
    every, first = [], 0
    for segment in segments:
        kept = ~segment.deleted()
        new_rows = first + np.cumsum(kept) - 1
        for cells in kept_cells(segment[DOCUMENTS], kept, named):
            every.append(replace(cells, rows=new_rows[cells.rows]))
        first += int(kept.sum())
    return every


def _shifts(segments: list[Segment], table: Table, numbered: Table) -> Array:
    """For each row of `table`, the rows of `numbered` in the segments before its own."""
    firsts = np.cumsum([0, *(segment[numbered].rows for segment in segments[:-1])])
    return np.repeat(firsts, [segment[table].rows for segment in segments])


def _merge_links(
    storage: Storage, segments: list[Segment], kept: Array, name: str
) -> list[DataFile]:
    counts = [segment[LINKS].rows for segment in segments]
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
