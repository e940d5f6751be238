"""Keeping a refreshed root in shape: few segments, and no rejects of files that have changed."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.corpus.segments import Segment, segment_bytes, segments_with
from corpusmill.corpus.tables import DOCUMENTS, REJECTS
from corpusmill.ingest.compaction import Usage, merge_segments, plan_merges
from corpusmill.ingest.context import IngestContext
from corpusmill.ingest.history.judging import COLLISIONS
from corpusmill.store.manifest import Output, content_fingerprint, files_of, reuse_part
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter


def compacted(
    context: IngestContext, files: list[DataFile], deleted_rows: dict[str, int], most_small: int
) -> list[DataFile]:
    segments = segments_with(Tables(context.storage, tuple(files)), DOCUMENTS)
    base = context.change.base
    stored = {file.part for file in base.output.files} if base else set()
    usages = [Usage(s, deleted_rows[s.name], s.name not in stored) for s in segments]
    gone = {usage.segment.name for usage in usages if usage.deleted_share == 1}
    limit = segment_bytes(context.executor.budget_bytes)
    groups = plan_merges(
        [u for u in usages if u.deleted_share < 1], limit, most_small, context.change.compact
    )
    gone |= {segment.name for group in groups for segment in group}
    merged = files_of(context.executor.map(_merge, groups))
    return [file for file in files if file.part not in gone] + merged


def _merge(segments: list[Segment]) -> Output:
    content = content_fingerprint(file for segment in segments for file in segment.tables.files)

    def merge() -> Output:
        return Output(merge_segments(segments, f"s{content[:16]}"))

    return reuse_part(segments[0].tables.storage, "ingest", {"merge": content}, merge)


def rejects_in_force(context: IngestContext, rejects: StoredTable) -> list[DataFile]:
    """Those that reading gave, of the files that stay as they are."""
    change = context.change
    rejects = rejects.only(file for file in rejects.files if file.part != COLLISIONS)
    stale = [
        f
        for f in change.withdrawn
        if any(k.startswith("rejected/") for k in change.ledger[f].counts)
    ]
    if not stale:
        return list(rejects.files)
    each = [rejects.only([file]) for file in rejects.files]
    return files_of(context.executor.map(partial(_without, pa.array(stale)), each))


def _without(files: pa.Array, rejects: StoredTable) -> Output:
    with TableWriter(rejects.storage, REJECTS) as writer:
        for batch in rejects.batches():
            rows = batch.filter(pc.invert(pc.is_in(batch["file"], files)))
            writer.append_table(rows)
    return Output(writer.files)
