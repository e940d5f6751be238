"""Applying the verdicts and the blocks to each segment."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import (
    ATTACHED_STATE,
    BLOCKED_STATE,
    DELETED_STATE,
    DOCUMENTS,
    DUPLICATES,
    LINKS,
    LIVE,
    LIVE_STATE,
    STATES,
)
from corpusmill.engine.relation import Source, for_segment, keyed, to_segments
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.ingest.context import IngestContext
from corpusmill.ingest.rewriting import amend_documents
from corpusmill.ingest.row_status import VERDICT, states_of
from corpusmill.ingest.takedown.blocker import blocker_of
from corpusmill.kernels.strings import take
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.manifest import Output, content_fingerprint, reuse_part
from corpusmill.store.records import fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import write_table


def write_states(
    context: IngestContext,
    segments: list[Segment],
    versions: list[ScratchRows],
    copies: list[Source],
    blocklist: Blocklist,
) -> list[tuple[Output, ScratchRows | None]]:
    """For each segment its `live`, `duplicates` and `documents`, and the rows that came or went."""
    sources = [*keyed(versions, for_segment), *copies]
    return to_segments(
        context,
        sources,
        len(segments),
        partial(_write, context.scratch, context.change.generation, blocklist, segments),
    )


def _write(
    scratch: Storage,
    generation: int,
    blocklist: Blocklist,
    segments: list[Segment],
    number: int,
    arrived: pa.Table | None,
) -> tuple[Output, ScratchRows | None]:
    segment, storage = segments[number], segments[number].tables.storage
    verdicts = VERDICT.empty_table() if arrived is None else arrived.sort_by("row")
    states = states_of(segment, verdicts)
    duplicates = verdicts.filter(pc.not_equal(verdicts["reason"], ""))
    is_document = _are(states, LIVE_STATE) | _rows_in(duplicates, len(states))
    if blocklist.files:
        hidden = blocker_of(blocklist).hides(segment) & ~_are(states, DELETED_STATE)
        states[hidden] = STATES.index(BLOCKED_STATE)
    live, blocked = _are(states, LIVE_STATE), _are(states, BLOCKED_STATE)
    duplicates = duplicates.filter(to_arrow(~blocked[to_numpy(duplicates["row"])]))

    was_live, generations = np.zeros(len(states), bool), np.full(len(states), generation)
    if segment[LIVE].rows:
        was_live, generations = segment.live(), segment[LIVE].array("generation").copy()
    aged = verdicts.filter(verdicts["generation"].is_valid())
    generations[to_numpy(aged["row"])] = to_numpy(aged["generation"])
    columns = {"row": np.arange(len(states)), "state": take(pa.array(STATES), states)}
    files = [
        *_documents(segment, verdicts.filter(verdicts["title"].is_valid())),
        *write_table(storage, LIVE, segment.name, **columns, generation=generations),
        *_write_duplicates(segment, duplicates, generations),
    ]
    flipped = None
    if generation and (live != was_live).any():
        rows = segment[DOCUMENTS].read(["id", "digest"]).append_column("live", to_arrow(live))
        flipped = save(scratch, [rows.filter(to_arrow(live != was_live))])

    requested = blocked | _rows_in(verdicts.filter(verdicts["requested"]), len(states))
    counted = {
        "live": live,
        "links": (live | _are(states, ATTACHED_STATE))[segment[LINKS].array("row")],
        "deleted": _are(states, DELETED_STATE),
        "blocked": blocked & is_document,
        "requested": was_live & requested,
    }
    stats = {name: int(among.sum()) for name, among in counted.items()}
    return Output(files, stats | {"duplicate": len(duplicates)}), flipped


def _are(states: Array, state: str) -> Array:
    return states == STATES.index(state)


def _rows_in(verdicts: pa.Table, rows: int) -> Array:
    return np.bincount(to_numpy(verdicts["row"]), minlength=rows) > 0


def _write_duplicates(segment: Segment, duplicates: pa.Table, generations: Array) -> list[DataFile]:
    if not len(duplicates):
        return []
    places = segment[DOCUMENTS].read(["file", "position", "version"]).take(duplicates["row"])
    return write_table(
        segment.tables.storage,
        DUPLICATES,
        id=duplicates["id"],
        representative=duplicates["target"],
        reason=duplicates["reason"],
        file=places["file"],
        position=places["position"],
        version=places["version"],
        generation=generations[to_numpy(duplicates["row"])],
    )


def _documents(segment: Segment, titles: pa.Table) -> list[DataFile]:
    stored = list(segment[DOCUMENTS].files)
    if not len(titles):
        return stored
    cache_key = {
        "documents": content_fingerprint(stored),
        "titles": fingerprint(titles.select(["row", "title"]).to_pydict()),
    }
    retitle = partial(_retitled, segment, titles)
    return reuse_part(segment.tables.storage, "ingest", cache_key, retitle).files


def _retitled(segment: Segment, titles: pa.Table) -> Output:
    """The segment again with borrowed titles filled in, so that no later stage needs to know."""

    def with_titles(rows: pa.Table, borrowed: pa.ChunkedArray) -> dict[str, object]:
        return {"title": pc.coalesce(borrowed, rows["title"])}

    return Output(amend_documents(segment, titles.select(["row", "title"]), with_titles))
