"""Copying the originals of open revisits into new segments, as pages of the revisits' own files.

Names meet in a shuffle, each revisit chooses among the pages that answered, and the segment that
has a page copies it. So no text crosses a shuffle.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, columns_of, to_arrow, to_numpy
from corpusmill.corpus.document import CAPTURE_FIELDS, Capture, Document, Kind
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import CAPTURES, DOCUMENTS, LIVE, State
from corpusmill.engine.relation import for_segment, group, keyed, to_segments
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.ingest.change import IngestContext
from corpusmill.ingest.document_segments import DocumentSegments
from corpusmill.ingest.history.captures import (
    ALL_NAMES,
    OWN_NAMES,
    REFERENCES,
    capture_names,
    captures_by_row,
    stored_pages,
)
from corpusmill.ingest.read_sources import reading_config
from corpusmill.ingest.row_status import NOWHERE, ROW_BITS, SegmentStatus, keyed_segments, place_of
from corpusmill.ingest.screening import screen
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.html import relocate
from corpusmill.kernels.rows import Rows, best_of
from corpusmill.store.manifest import Output, content_fingerprint, files_of, reuse_part
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile

_OF_THE_REVISIT = ("id", "url", "alias", "date", "position")
_OFFER = -1
"""In place of the rank of a reference, for a row that offers a page."""


def copy_originals(
    context: IngestContext, segments: list[SegmentStatus], settings: InputSettings
) -> list[DataFile]:
    withdrawn = pa.array(context.change.withdrawn, pa.string())
    captured = [each for each in segments if each.segment[CAPTURES].rows]
    sources = keyed_segments(captured, partial(_names, withdrawn), CAPTURES, len(OWN_NAMES))
    answers = keyed(group(context, sources, _answers), for_segment)
    choose = partial(_choose, context.scratch)
    chosen = [rows for rows in to_segments(context, answers, segments, choose) if rows]
    if not chosen:
        return []
    stored = [each.segment for each in segments]
    copy = partial(_copy, reading_config(context), settings, context.segment_bytes)
    return files_of(to_segments(context, keyed(chosen, for_segment), stored, copy))


def _open_revisits(status: SegmentStatus) -> pa.Table:
    statuses = status.row_statuses()
    return statuses.filter(statuses["original"].is_valid())


def _names(withdrawn: pa.Array, status: SegmentStatus) -> Iterator[Rows]:
    """The references of open revisits, and the names of all pages that may be copied."""
    names = capture_names(status.segment)
    kind = status.segment[DOCUMENTS].array("kind")
    is_deleted = status.is_in(State.DELETED)
    is_page = (kind != Kind.REVISIT) & to_numpy(names["payload_digest"].is_valid())
    offered = np.flatnonzero(is_page & (~is_deleted | _only_withdrawn(withdrawn, status)))
    asking = to_numpy(_open_revisits(status)["row"])
    truncated = captures_by_row(status.segment, ["truncated"])["truncated"].fill_null(False)
    merit = 4 * ~is_deleted + 2 * (kind == Kind.DOCUMENT) + ~to_numpy(truncated)

    def named(name: str, rows: Array, rank: int) -> Rows:
        rows = rows[to_numpy(names[name].is_valid())[rows]]
        return Rows.of(
            names[name].take(to_arrow(rows)),
            place=place_of(status.number, rows),
            merit=merit[rows],
            rank=np.full(len(rows), rank),
        )

    yield from (named(name, offered, _OFFER) for name in ALL_NAMES)
    yield from (named(name, asking, rank) for rank, name in enumerate(reversed(REFERENCES)))


def _only_withdrawn(withdrawn: pa.Array, status: SegmentStatus) -> Array:
    """The rows that go in this run with their file, and that nobody asked to delete."""
    stored = status.segment
    if not stored[LIVE].rows:
        return np.zeros(stored[DOCUMENTS].rows, bool)
    going = to_numpy(pc.is_in(stored[DOCUMENTS].read(["file"])["file"], withdrawn))
    going = going & ~stored.deleted()
    statuses = status.row_statuses()
    going[to_numpy(statuses.filter(statuses["requested"])["row"])] = False
    return going


def _answers(rows: Rows) -> pa.Table:
    best = rows.best(rows["rank"] == _OFFER, rows["merit"], rows["place"])
    at = np.flatnonzero((rows["rank"] != _OFFER) & (best >= 0))
    segment, row = np.divmod(rows["place"][at], 1 << ROW_BITS)
    merit = rows["merit"][best[at]] * len(REFERENCES) + rows["rank"][at]
    original = rows["place"][best[at]]
    return pa.table({"segment": segment, "row": row, "original": original, "merit": merit})


def _choose(
    scratch: Storage, status: SegmentStatus, answers: pa.Table | None
) -> ScratchRows | None:
    """What a copy takes from each open revisit, with the `segment` and `row` of its original."""
    segment, revisits = status.segment, _open_revisits(status)
    if not len(revisits):
        return None
    originals = np.full(segment[DOCUMENTS].rows, NOWHERE)
    originals[to_numpy(revisits["row"])] = to_numpy(revisits["original"])
    if answers is not None:
        found = Rows(answers)
        asking = np.unique(found["row"], return_inverse=True)[1]
        best = best_of(asking, np.ones(len(found), bool), found["merit"], found["original"])
        originals[found["row"]] = found["original"][best]
    rows = np.flatnonzero(originals != NOWHERE)
    own = segment[DOCUMENTS].read(["file", *_OF_THE_REVISIT]).take(to_arrow(rows))
    captures = captures_by_row(segment, CAPTURE_FIELDS).take(to_arrow(rows))
    source, row = np.divmod(originals[rows], 1 << ROW_BITS)
    return save(scratch, [pa.table(columns_of(own, captures) | {"segment": source, "row": row})])


def _copy(
    config: Json,
    settings: InputSettings,
    limit_bytes: int,
    segment: Segment,
    revisits: pa.Table | None,
) -> Output:
    if revisits is None:
        return Output([])
    storage = segment.tables.storage
    revisits = revisits.sort_by([("file", "ascending"), ("position", "ascending")])
    by_row = defaultdict[int, list[Json]](list)
    for revisit in revisits.drop_columns(["key", "segment"]).to_pylist():
        by_row[revisit["row"]].append(revisit)
    cache_key = config | {
        "originals": content_fingerprint(segment.tables.files),
        "revisits": fingerprint(repr(by_row)),
    }

    def write() -> Output:
        fields = settings.named_fields
        copies = DocumentSegments(storage, fingerprint(cache_key), limit_bytes, settings)
        for row, page in stored_pages(segment, np.array(list(by_row)), fields):
            for revisit in by_row[row]:
                copies.add(_as_revisited(page, revisit, settings), revisit["file"])
        copies.flush()
        return Output(copies.files)

    return reuse_part(storage, "ingest", cache_key, write)


def _as_revisited(page: Document, revisit: Json, settings: InputSettings) -> Document:
    """A copy may be all that is left of a text, so one that the settings leave out is kept too."""
    capture = Capture(**{name: revisit[name] for name in CAPTURE_FIELDS})
    copy = replace(page, capture=capture, **{name: revisit[name] for name in _OF_THE_REVISIT})
    if page.capture:
        _take_names(capture, page, page.capture)
    if copy.kind == Kind.OTHER and (copy.text or copy.title):
        copy.kind = Kind.DOCUMENT
    relocate(copy, revisit["url"], settings)
    if not isinstance(screen(copy, settings), Document):
        copy.kind = Kind.OTHER
    return copy


def _take_names(copy: Capture, page: Document, original: Capture) -> None:
    """Later revisits may name the original in another way than this one did."""
    copy.payload_digest = copy.payload_digest or original.payload_digest
    copy.truncated = original.truncated
    copy.refers_to = copy.refers_to or original.refers_to or original.record_id
    if copy.refers_to_date is None and original.refers_to_date:
        copy.refers_to_url, copy.refers_to_date = original.refers_to_url, original.refers_to_date
    elif copy.refers_to_date is None:
        copy.refers_to_url, copy.refers_to_date = page.url, page.date
