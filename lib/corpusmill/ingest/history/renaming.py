"""Writing the ids that colliding records were given into their segments, links included."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import contiguous, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import LINK_NAMES, LINKS
from corpusmill.engine.relation import for_segment, keyed, to_segments
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.rewriting import amend_documents, write_links
from corpusmill.kernels.rows import Rows
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output, content_fingerprint, reuse_part
from corpusmill.store.reader import Tables
from corpusmill.store.records import fingerprint
from corpusmill.store.table import DataFile


def renamed(
    context: StageContext, segments: list[Segment], verdicts: list[ScratchRows]
) -> list[Segment]:
    sources = keyed(verdicts, _new_ids)
    return to_segments(context, sources, len(segments), partial(_renamed, segments))


def _new_ids(verdicts: pa.Table) -> Rows:
    return for_segment(verdicts.filter(verdicts["renamed"]).select(["segment", "row", "id"]))


def _renamed(segments: list[Segment], number: int, new_ids: pa.Table | None) -> Segment:
    segment, storage = segments[number], segments[number].tables.storage
    if new_ids is None:
        return segment
    new_ids = new_ids.sort_by("row").select(["row", "id"])
    cache_key = {
        "segment": content_fingerprint(segment.tables.files),
        "ids": fingerprint(new_ids.to_pydict()),
    }

    def write() -> Output:
        documents = amend_documents(segment, new_ids, _with_ids)
        return Output(documents + _write_links(segment, new_ids))

    written = reuse_part(storage, "ingest", cache_key, write).files
    replaced = {file.table for file in written}
    others = [file for file in segment.tables.files if file.table not in replaced]
    return Segment(segment.name, Tables(storage, (*written, *others)))


def _with_ids(rows: pa.Table, ids: pa.ChunkedArray) -> dict[str, object]:
    """The old id becomes an alias, so that links to it reach one of the documents."""
    old_ids = pc.if_else(ids.is_valid(), rows["id"], None)
    return {"id": pc.coalesce(ids, rows["id"]), "alias": pc.coalesce(rows["alias"], old_ids)}


def _write_links(segment: Segment, new_ids: pa.Table) -> list[DataFile]:
    if not segment[LINKS].rows:
        return []
    names, (row, source, target) = segment[LINK_NAMES].read(), segment[LINKS].read().columns
    place = to_numpy(pc.index_in(row, contiguous(new_ids["row"])).fill_null(-1))
    sources = np.where(place >= 0, len(names) + place, to_numpy(source))
    added = pa.table([new_ids["id"], pa.repeat("", len(new_ids))], schema=names.schema)
    links = to_numpy(row), sources, to_numpy(target)
    return write_links(
        segment.tables.storage, segment.name, pa.concat_tables([names, added]), *links
    )
