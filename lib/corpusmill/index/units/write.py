"""Writing the lists and lengths of new units. A task merges one range of a unit's terms.

Such a task opens every segment of its unit, so small segments are first merged into runs. A run is
a segment in scratch space.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.arrays import columns_of, contiguous, offsets_of, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.index.tables import (
    LENGTHS,
    POSITIONS,
    POSTINGS,
    TERMS,
    UNIT_BLOCKS,
    UNIT_LENGTHS,
    UNIT_POSITIONS,
    UNIT_POSTINGS,
    UNIT_TERMS,
    range_label,
)
from corpusmill.index.units.block_bounds import block_bounds
from corpusmill.index.units.merge import (
    Merge,
    Offsets,
    SegmentRange,
    merge_cost,
    offsets_at,
    term_boundaries,
    whole_segment,
)
from corpusmill.index.units.tiers import Unit, even_spans
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter, write_table

FEW_SEGMENTS = 16
RUN_COST, RANGE_COST = 4 << 20, 32 << 20
"""The most `merge_cost` of a task. A unit above an eighth of a range has an even number of them."""
OPENING_COST = 16 << 10
"""Opening a segment's files takes as long as merging so many positions."""


class _TermRange(NamedTuple):
    label: str
    sources: list[SegmentRange]
    lengths: StoredTable
    """Those of its unit."""


def write_units(context: StageContext, units: list[Unit]) -> list[DataFile]:
    """All tables of these units but `unit_segments` and `unit_hidden`."""
    executor, storage = context.executor, context.storage
    runs = _runs_of(context, units)
    begun = executor.map(
        partial(_begin, storage), list(zip([u.name for u in units], runs, strict=True))
    )
    to_cut = [
        (cuts, run) for own, (_, cuts) in zip(runs, begun, strict=True) for run in own if cuts
    ]
    offsets = iter(executor.map(_offsets, to_cut))

    ranges, cache_keys = [], []
    for unit, own, (lengths, cuts) in zip(units, runs, begun, strict=True):
        starts = [next(offsets) if cuts else whole_segment(run) for run in own]
        for number in range(len(cuts) + 1):
            listed = zip(own, starts, strict=True)
            sources = [SegmentRange(run, at[number], at[number + 1]) for run, at in listed]
            label = range_label(unit.name, number)
            ranges.append(_TermRange(label, sources, lengths))
            cache_keys.append(context.stage_config | {"range": label, "cuts": cuts})
    merged = context.make_parts(_write_range, ranges, cache_keys)
    return [file for lengths, _ in begun for file in lengths.files] + files_of(merged)


def _runs_of(context: StageContext, units: list[Unit]) -> list[list[Segment]]:
    grouped = [_groups(unit.segments) for unit in units]
    several = [group for groups in grouped for group in groups if len(group) > 1]
    made = iter(context.executor.map(partial(_write_run, context.scratch), several))
    return [[next(made) if len(group) > 1 else group[0] for group in groups] for groups in grouped]


def _groups(segments: list[Segment]) -> list[list[Segment]]:
    """Those that are to make a run. If one run would hold them all, the unit may as well."""
    spans = even_spans([OPENING_COST + merge_cost(each) for each in segments], RUN_COST)
    if len(spans) == 1 or len(segments) <= FEW_SEGMENTS:
        return [[segment] for segment in segments]
    return [segments[span] for span in spans]


def _write_run(scratch: Storage, segments: list[Segment]) -> Segment:
    name = segments[0].name
    merge = Merge([SegmentRange(each, *whole_segment(each)) for each in segments])
    with (
        TableWriter(scratch, POSTINGS, name) as postings,
        TableWriter(scratch, POSITIONS, name) as positions,
    ):
        for window in merge.windows():
            postings.append(row=window.rows, field=window.fields, tf=window.tf)
            positions.append(position=window.positions)
    lengths = _lengths(segments)
    files = [
        *write_table(scratch, TERMS, name, **merge.terms),
        *write_table(scratch, LENGTHS, name, row=np.arange(len(lengths)), **columns_of(lengths)),
    ]
    return Segment(name, Tables(scratch, (*files, *postings.files, *positions.files)))


def _lengths(segments: list[Segment]) -> pa.Table:
    names = UNIT_LENGTHS.schema.names
    return pa.concat_tables(segment[LENGTHS].read(names) for segment in segments)


def _begin(storage: Storage, unit: tuple[str, list[Segment]]) -> tuple[StoredTable, list[str]]:
    """Write a unit's lengths, and choose where its ranges start."""
    name, runs = unit
    files = write_table(storage, UNIT_LENGTHS, name, **columns_of(_lengths(runs)))
    cost = sum(map(merge_cost, runs))
    ranges = 2 * -(-cost // (2 * RANGE_COST))
    cuts = term_boundaries(runs, ranges) if cost > RANGE_COST // 8 else []
    return StoredTable(storage, UNIT_LENGTHS, tuple(files)), cuts


def _offsets(item: tuple[list[str], Segment]) -> list[Offsets]:
    return offsets_at(*item)


def _write_range(wanted: _TermRange) -> Output:
    label, storage, merge = wanted.label, wanted.lengths.storage, Merge(wanted.sources)
    lengths, by_field = wanted.lengths.read(["length", "field_lengths"]).columns
    lengths, text_lengths = to_numpy(lengths), to_numpy(contiguous(by_field).values)
    fields = len(text_lengths) // len(lengths)
    with (
        TableWriter(storage, UNIT_POSTINGS, label) as postings,
        TableWriter(storage, UNIT_POSITIONS, label) as positions,
        TableWriter(storage, UNIT_BLOCKS, label) as blocks,
    ):
        for window in merge.windows():
            rows, texts = window.rows, window.rows * fields + window.fields
            bounds = block_bounds(
                window.postings, window.df, texts, rows, window.tf, text_lengths, lengths
            )
            bounds = bounds[bounds[:, 3] > 0]
            bounds[:, 0] += postings.rows
            blocks.append(**dict(zip(UNIT_BLOCKS.schema.names, bounds.T, strict=True)))
            postings.append(row=rows, field=window.fields, tf=window.tf)
            positions.append(position=window.positions)
    firsts = {
        "first_posting": offsets_of(merge.terms["postings"])[:-1],
        "first_position": offsets_of(merge.terms["cf"])[:-1],
    }
    terms = write_table(storage, UNIT_TERMS, label, **merge.terms, **firsts)
    return Output([*terms, *postings.files, *positions.files, *blocks.files])
