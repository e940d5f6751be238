"""Writing the ids that colliding records were given into their segments, links included."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import contiguous, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import LINK_NAMES, LINKS
from corpusmill.engine.relation import for_segment, keyed, to_segments
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.rewrite_segment import amend_documents, write_links
from corpusmill.kernels.rows import Rows
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output, content_fingerprint, files_of, reuse_part
from corpusmill.store.records import fingerprint
from corpusmill.store.table import DataFile


def rewrite_ids(
    context: StageContext, segments: list[Segment], statuses: list[ScratchRows]
) -> list[DataFile]:
    """Returns the new files. Each replaces that of the same table and segment."""
    return files_of(to_segments(context, keyed(statuses, _new_ids), segments, _rewrite))


def _new_ids(statuses: pa.Table) -> Rows:
    return for_segment(statuses.filter(statuses["renamed"]).select(["segment", "row", "id"]))


def _rewrite(segment: Segment, new_ids: pa.Table | None) -> Output:
    if new_ids is None:
        return Output([])
    new_ids = new_ids.sort_by("row").select(["row", "id"])
    cache_key = {
        "segment": content_fingerprint(segment.tables.files),
        "ids": fingerprint(new_ids.to_pydict()),
    }

    def write() -> Output:
        documents = amend_documents(segment, new_ids, _with_ids)
        return Output(documents + _write_links(segment, new_ids))

    return reuse_part(segment.tables.storage, "ingest", cache_key, write)


def _with_ids(rows: pa.Table, ids: pa.ChunkedArray) -> dict[str, object]:
    """The old id becomes an alias, so that links to it reach one of the documents."""
    old_ids = pc.if_else(ids.is_valid(), rows["id"], None)
    return {"id": pc.coalesce(ids, rows["id"]), "alias": pc.coalesce(rows["alias"], old_ids)}


def _write_links(segment: Segment, new_ids: pa.Table) -> list[DataFile]:
    if not segment[LINKS].rows:
        return []
    names = segment[LINK_NAMES].read()
    row, source, target = segment[LINKS].read().columns
    place = to_numpy(pc.index_in(row, contiguous(new_ids["row"])).fill_null(-1))
    sources = np.where(place >= 0, len(names) + place, to_numpy(source))
    added = pa.table([new_ids["id"], pa.repeat("", len(new_ids))], schema=names.schema)
    names = pa.concat_tables([names, added])
    storage = segment.tables.storage
    return write_links(storage, segment.name, names, to_numpy(row), sources, to_numpy(target))
