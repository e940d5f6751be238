"""Writing each segment's `live` and `duplicates` tables, from its row statuses and the blocks.

A segment whose rows of a table have not changed keeps its file.
"""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, columns_of, to_arrow, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS, DUPLICATES, LINKS, LIVE, STATE_NAMES, State
from corpusmill.engine.relation import Source, to_segments
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.ingest.change import IngestContext
from corpusmill.ingest.rewrite_segment import amend_documents
from corpusmill.ingest.row_status import no_statuses, states_of
from corpusmill.ingest.takedown.blocker import blocker_of
from corpusmill.kernels.strings import take
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.manifest import Output, content_fingerprint, reuse_part
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table


class WrittenSegment(NamedTuple):
    files: list[DataFile]
    """Its `documents`, `live` and `duplicates`."""
    counts: Counter[str]
    flipped: ScratchRows | None
    """The rows that became live, or ceased to be."""


def write_statuses(
    context: IngestContext, segments: list[Segment], statuses: list[Source], blocklist: Blocklist
) -> list[WrittenSegment]:
    base = context.change.base
    earlier = Tables(context.storage, tuple(base.output.files if base else ()))[DUPLICATES]
    of_segment = {file.part: (file,) for file in earlier.files}
    stored = [(each, earlier.only(of_segment.get(each.name, ()))) for each in segments]
    write = partial(_write, context.scratch, context.change.generation, blocklist)
    return to_segments(context, statuses, stored, write)


def _write(
    scratch: Storage,
    generation: int,
    blocklist: Blocklist,
    stored: tuple[Segment, StoredTable],
    arrived: pa.Table | None,
) -> WrittenSegment:
    segment, earlier_duplicates = stored
    statuses = no_statuses() if arrived is None else arrived.sort_by("row")
    states = states_of(segment, statuses)
    duplicates = statuses.filter(pc.not_equal(statuses["reason"], ""))
    is_document = (states == State.LIVE) | _rows_in(duplicates, len(states))
    if blocklist.files:
        hidden = blocker_of(blocklist).hides(segment) & (states != State.DELETED)
        states[hidden] = State.BLOCKED
    live, blocked = states == State.LIVE, states == State.BLOCKED
    duplicates = duplicates.filter(to_arrow(~blocked[to_numpy(duplicates["row"])]))

    was_live, generations = np.zeros(len(states), bool), np.full(len(states), generation)
    before = segment[LIVE].read()
    if len(before):
        was_live = to_numpy(pc.equal(before["state"], STATE_NAMES[State.LIVE]))
        generations = to_numpy(before["generation"]).copy()
    aged = statuses.filter(statuses["generation"].is_valid())
    generations[to_numpy(aged["row"])] = to_numpy(aged["generation"])
    columns = [np.arange(len(states)), take(pa.array(STATE_NAMES), states), generations]
    files = [
        *_documents(segment, statuses.filter(statuses["title"].is_valid())),
        *_kept_or_written(segment.name, segment[LIVE], before, pa.table(columns, LIVE.schema)),
        *_write_duplicates(segment, earlier_duplicates, duplicates, generations),
    ]
    flipped = None
    if generation and (live != was_live).any():
        rows = segment[DOCUMENTS].read(["id"]).append_column("digest", segment.content_digests())
        rows = rows.append_column("live", to_arrow(live))
        flipped = save(scratch, [rows.filter(to_arrow(live != was_live))])

    requested = blocked | _rows_in(statuses.filter(statuses["requested"]), len(states))
    counted = {
        "live": live,
        "links": (live | (states == State.ATTACHED))[segment[LINKS].array("row")],
        "deleted": states == State.DELETED,
        "blocked": blocked & is_document,
        "requested": was_live & requested,
    }
    counts = {name: int(among.sum()) for name, among in counted.items()}
    return WrittenSegment(files, Counter(counts | {"duplicate": len(duplicates)}), flipped)


def _rows_in(statuses: pa.Table, rows: int) -> Array:
    return np.bincount(to_numpy(statuses["row"]), minlength=rows) > 0


def _kept_or_written(
    segment: str, stored: StoredTable, before: pa.Table, rows: pa.Table
) -> list[DataFile]:
    if before.columns == rows.columns:
        return list(stored.files)
    return write_table(stored.storage, stored.table, segment, **columns_of(rows))


def _write_duplicates(
    segment: Segment, earlier: StoredTable, duplicates: pa.Table, generations: Array
) -> list[DataFile]:
    if not len(duplicates):
        return []
    places = segment[DOCUMENTS].read(["file", "position", "version"]).take(duplicates["row"])
    columns = {
        "id": duplicates["id"],
        "representative": duplicates["target"],
        "reason": duplicates["reason"],
        **columns_of(places),
        "generation": generations[to_numpy(duplicates["row"])],
    }
    rows = pa.table(columns, DUPLICATES.schema)
    return _kept_or_written(segment.name, earlier, earlier.read(), rows)


def _documents(segment: Segment, titles: pa.Table) -> list[DataFile]:
    """The documents with borrowed titles filled in, so that no later stage needs to know."""
    stored = list(segment[DOCUMENTS].files)
    if not len(titles):
        return stored
    titles = titles.select(["row", "title"])
    cache_key = {
        "documents": content_fingerprint(stored),
        "titles": fingerprint(titles.to_pydict()),
    }

    def write() -> Output:
        return Output(amend_documents(segment, titles, _with_titles))

    return reuse_part(segment.tables.storage, "ingest", cache_key, write).files


def _with_titles(rows: pa.Table, borrowed: pa.ChunkedArray) -> dict[str, object]:
    return {"title": pc.coalesce(borrowed, rows["title"])}
