"""Bringing the units up to date: merging new ones, and listing the rows of each that are hidden."""

from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, columns_of, contiguous, to_numpy
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.index.document_languages import language_name
from corpusmill.index.tables import (
    LENGTHS,
    UNIT_HIDDEN,
    UNIT_LENGTHS,
    UNIT_SEGMENTS,
    UNIT_TABLES,
    unit_of,
)
from corpusmill.index.units.tiers import Unit, plan_units
from corpusmill.index.units.write import write_units
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.records import Json
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table


class UpdatedUnits(NamedTuple):
    files: list[DataFile]
    stats: Json
    """The tokens in each field and the documents in each language, of the rows that count."""
    partly_hidden: set[str]
    """Of the segments that are newly merged or whose status has changed, those with such rows."""


class _Update(NamedTuple):
    tables: Tables
    """What is stored of the unit, but its term ranges."""
    name: str
    listed: pa.Table
    """Its rows of `unit_segments`."""
    changed: dict[int, Segment]
    """By their first row, the segments whose hidden rows are not as stored."""


def update_units(context: StageContext, erase: bool) -> UpdatedUnits:
    """`context` is that of a stage which reads the index and `live`."""
    previous = context.previous.tables if context.previous else None
    units = plan_units(segments_with(context.inputs, LENGTHS), previous, erase)
    kept = {unit.name for unit in units if unit.is_stored}
    stored = [f for table in UNIT_TABLES for f in previous[table].files] if previous else []
    files = [file for file in stored if unit_of(file.part) in kept]
    files += write_units(context, [unit for unit in units if not unit.is_stored])
    by_unit = defaultdict(list)
    for file in files:
        by_unit[unit_of(file.part)].append(file)

    before = segments_with(previous, LENGTHS) if previous else []
    statuses = {segment.name: segment.status_fingerprint() for segment in before}
    updates = []
    for unit in units:
        own = tuple(file for file in by_unit[unit.name] if file.part == unit.name)
        changed = _changed(unit, statuses if unit.is_stored else {})
        updates.append(_Update(Tables(context.storage, own), unit.name, _listed(unit), changed))
    outputs = context.executor.map(_update, updates)
    ranges = [file for unit in units for file in by_unit[unit.name] if file.part != unit.name]
    partly_hidden = {name for output in outputs for name in output.stats["partly_hidden"]}
    return UpdatedUnits(files_of(outputs) + ranges, _summed(outputs), partly_hidden)


def _listed(unit: Unit) -> pa.Table:
    rows = [
        {"segment": m.segment and m.segment.name, "rows": m.rows, "fingerprint": m.fingerprint}
        for m in unit.members
    ]
    return pa.Table.from_pylist(rows, UNIT_SEGMENTS.schema)


def _changed(unit: Unit, statuses: dict[str, str]) -> dict[int, Segment]:
    changed, first_row = {}, 0
    for member in unit.members:
        segment = member.segment
        if segment and statuses.get(segment.name) != segment.status_fingerprint():
            changed[first_row] = segment
        first_row += member.rows
    return changed


def _update(update: _Update) -> Output:
    tables, listed = update.tables, update.listed
    write = partial(write_table, tables.storage)
    was_hidden = tables[UNIT_HIDDEN].array("row")
    is_hidden = to_numpy(listed["segment"].is_null()).repeat(to_numpy(listed["rows"]))
    is_hidden[was_hidden] = True
    partly_hidden = []
    for first_row, segment in update.changed.items():
        live = segment.live()
        is_hidden[first_row : first_row + len(live)] = ~live
        if not live.all():
            partly_hidden.append(segment.name)

    segments, hidden = list(tables[UNIT_SEGMENTS].files), list(tables[UNIT_HIDDEN].files)
    if tables[UNIT_SEGMENTS].read()["segment"].to_pylist() != listed["segment"].to_pylist():
        segments = write(UNIT_SEGMENTS, update.name, **columns_of(listed))
    if not np.array_equal(was_hidden, np.flatnonzero(is_hidden)):
        hidden = write(UNIT_HIDDEN, update.name, row=np.flatnonzero(is_hidden))
    stats = _totals(tables, ~is_hidden) | {"partly_hidden": partly_hidden}
    return Output([*segments, *tables[UNIT_LENGTHS].files, *hidden], stats)


def _totals(tables: Tables, counts: Array) -> Json:
    lists, languages = tables[UNIT_LENGTHS].read(["field_lengths", "language"]).columns
    by_field = to_numpy(contiguous(lists).values).reshape(len(counts), -1)
    totals: Json = {"field_lengths": by_field[counts].sum(axis=0, dtype=np.int64).tolist()}
    if languages.null_count:
        return totals | {"languages": {}}
    documents = np.bincount(to_numpy(languages)[counts])
    numbers = np.flatnonzero(documents).tolist()
    return totals | {"languages": {language_name(n): int(documents[n]) for n in numbers}}


def _summed(outputs: list[Output]) -> Json:
    by_field = zip(*(output.stats["field_lengths"] for output in outputs), strict=True)
    field_lengths = list(map(sum, by_field))
    stats: Json = {"length": sum(field_lengths), "field_lengths": field_lengths}
    if languages := sum((Counter(each.stats["languages"]) for each in outputs), Counter[str]()):
        stats["languages"] = dict(sorted(languages.items()))
    return stats
