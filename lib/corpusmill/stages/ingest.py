"""Read the inputs into segments, and work out which rows are live."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.blocks.counts import Counts
from corpusmill.blocks.rows import Rows
from corpusmill.blocks.strings import take
from corpusmill.config import Settings
from corpusmill.corpus import tables
from corpusmill.corpus.segment_writer import SegmentWriter
from corpusmill.corpus.segments import Segment, segment_bytes, segments_with
from corpusmill.corpus.tables import DOCUMENTS, LINKS, LIVE, SHADOWED_STATE, STATES
from corpusmill.sources.files import Split
from corpusmill.sources.intake import take_in
from corpusmill.sources.splits import group_splits, needs_line_count, numbered, split_file
from corpusmill.sources.streams import count_lines
from corpusmill.spark.context import StageContext
from corpusmill.spark.scatter import ABSENT, Target, addressed, scatter
from corpusmill.spark.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.stages.stage import Stage
from corpusmill.store.arrays import Array, to_numpy
from corpusmill.store.manifest import Output, files_of, reuse_part, total_of
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import Table, column
from corpusmill.store.writer import TableWriter, write_table

_SHADOWED = Table(
    "shadowed",
    "Rows that a later one with the same id stands for.",
    (column("segment", pa.int32(), "The segment's number."), tables.ROW),
)


def run(context: StageContext, settings: Settings) -> Output:
    parts = _read_sources(context, settings)
    read = Tables(context.storage, tuple(files_of(parts)))
    live = _mark_live(context, segments_with(read, DOCUMENTS))

    counts = sum((Counter(part.stats) for part in parts), Counter[str]())
    rows, kept = read[DOCUMENTS].rows, total_of(live, "live")
    stats = {
        "records": {
            "read": rows + counts["skipped"] + counts["rejected_records"],
            "kept": kept,
            "duplicate": rows - kept,
            "skipped": counts["skipped"],
            "rejected": counts["rejected_records"],
        },
        "links": {"kept": read[LINKS].rows, "rejected": counts["rejected_links"]},
        "empty": counts["empty"],
        "damaged_files": {what: counts[f"damaged_{what}"] for what in ("records", "links")},
    }
    warnings = [f"records without text, kept: {counts['empty']:,}"] if counts["empty"] else []
    return Output([*read.files, *files_of(live)], stats, warnings)


def _read_sources(context: StageContext, settings: Settings) -> list[Output]:
    cluster, limit = context.cluster, segment_bytes(context.cluster.budget_bytes)
    splits = [
        split for file in context.sources for split in split_file(file, limit, settings.input)
    ]
    uncounted = list(filter(needs_line_count, splits))
    line_counts = dict(zip(uncounted, cluster.map(count_lines, uncounted), strict=True))
    groups = group_splits(list(numbered(splits, line_counts)), limit)
    return cluster.map(partial(_read, context.storage, context.method, settings, limit), groups)


def _read(
    storage: Storage, method: Json, settings: Settings, limit_bytes: int, splits: list[Split]
) -> Output:
    recipe = {**method, "splits": [asdict(split) for split in splits]}
    segments = SegmentWriter(storage, fingerprint(recipe), limit_bytes)
    read = partial(take_in, storage, splits, segments, settings.input, settings.links)
    return reuse_part(storage, "ingest", recipe, read)


def _mark_live(context: StageContext, segments: list[Segment]) -> list[Output]:
    """Only ids cross the shuffle, never text."""
    cluster, listed = context.cluster, list(enumerate(segments))
    size_bytes = 100 * sum(segment[DOCUMENTS].rows for segment in segments)
    boundaries = choose_boundaries(cluster, _ids, listed, size_bytes)
    find = partial(_find_shadowed, context.scratch)
    shadowed = shuffle_blocks(cluster, Rows, lambda item: [_ids(item)], listed, boundaries, find)
    targets = [Target(segment.name, segment[DOCUMENTS].rows) for segment in segments]
    write = partial(_write_live, context.storage)
    return scatter(cluster, _states, [s for s in shadowed if s.rows], targets, write, width=1)[0]


def _ids(item: tuple[int, Segment]) -> Rows:
    rows = item[1][DOCUMENTS].read(["id", "row"])
    return Rows.of(rows["id"], segment=np.full(len(rows), item[0], np.int32), row=rows["row"])


def _find_shadowed(scratch: Storage, arrived: KeyRange[Rows]) -> StoredTable:
    """Segments and their rows are in the order of file path and position, so the last row wins."""
    with TableWriter(scratch, _SHADOWED) as writer:
        for rows in arrived.chunks:
            starts = rows.key_starts()
            place = rows["segment"].astype(np.int64) << 32 | rows["row"]
            lost = place < np.maximum.reduceat(place, np.flatnonzero(starts))[np.cumsum(starts) - 1]
            writer.append(segment=rows["segment"][lost], row=rows["row"][lost])
    return StoredTable(scratch, _SHADOWED, tuple(writer.files))


def _states(shadowed: StoredTable) -> Iterator[Counts]:
    for rows in shadowed.batches():
        states = np.full(len(rows), STATES.index(SHADOWED_STATE))
        yield addressed(to_numpy(rows["segment"]), to_numpy(rows["row"]), states)


def _write_live(storage: Storage, segment: str, values: Array) -> Output:
    states = values[:, 0]
    live = states == ABSENT
    names = take(pa.array(STATES), np.where(live, 0, states))
    files = write_table(storage, LIVE, segment, row=np.arange(len(states)), state=names)
    return Output(files, {"live": int(live.sum())})


STAGE = Stage(
    name="ingest",
    version=1,
    settings=("input", "links"),
    ignores=("input.max_rejected", "input.max_damaged_files"),
    reads=(),
    writes=(DOCUMENTS, LIVE, LINKS, tables.LINK_NAMES, tables.REJECTS, tables.SOURCES),
    run=run,
)
