"""Bringing together the records that share an id. Only ids cross the shuffle, never text."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, hashes, to_arrow, to_numpy
from corpusmill.corpus.document import Kind
from corpusmill.corpus.join import keyed_files
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import CAPTURES, DOCUMENTS, DUPLICATES, LIVE, TOMBSTONES
from corpusmill.engine.relation import Source, by_key, keyed
from corpusmill.ingest.change import IngestContext
from corpusmill.ingest.duplicates.match_urls import match_delete_list
from corpusmill.ingest.files.id_lists import read_ids
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.history.captures import ALL_NAMES, capture_names, captures_by_row
from corpusmill.ingest.history.id_changes import under_new_ids
from corpusmill.ingest.history.id_tags import UNTAGGED, split_tags
from corpusmill.ingest.history.input_files import InputFiles
from corpusmill.ingest.history.latest_version import EPOCH_MICROSECONDS, UNDATED
from corpusmill.ingest.history.match_records import NO_FILE, UNKNOWN, Role
from corpusmill.ingest.history.version_status import Resolution, resolve_range
from corpusmill.ingest.source_manifest import Drift
from corpusmill.ingest.web.url_variants import variant_keys
from corpusmill.kernels.rows import Rows
from corpusmill.store.table_set import Tables

_AS_STORED = ("row", "kind", "position", "digest", "version")
_NUMBERS = (*_AS_STORED, "segment", "date", "generation", "file", "body_digest", "drift")
_CAPTURE_FLAGS = ("truncated", "is_revisit")
_FOR_REVISITS = (*ALL_NAMES, "no_reference")


def resolve_versions(
    context: IngestContext,
    segments: list[Segment],
    before: Tables,
    same_id: str,
    has_revisits: bool,
) -> Resolution:
    """Shuffle records, tombstones and the delete list by id, and resolve each range of ids."""
    change = context.change
    files = InputFiles.of(change, context.scratch)
    sender = _Sender(files, change.generation, change.drift, same_id == "keep", has_revisits)
    records = [
        Source(partial(sender.records, number, segment), segment[DOCUMENTS].rows)
        for number, segment in enumerate(segments)
    ]
    earlier = keyed_files(before[TOMBSTONES], sender.tombstones)
    if change.to_read and (earlier or files.drift.any()):
        rereads = files.has_rereads
        pairs = zip(records, segments, strict=True)
        concerned = [source for source, segment in pairs if rereads or not segment[LIVE].rows]
        earlier = under_new_ids(context, [*concerned, *earlier], files)
    if change.lost:
        earlier += keyed_files(before[DUPLICATES], sender.superseded)
    sources = records + earlier
    if change.delete:
        requests = partial(sender.requests, change.delete)
        sources.append(Source(requests, change.delete.size_bytes // 16))
        if any(variant_keys(ids).null_count < len(ids) for ids in read_ids(change.delete)):
            meant = match_delete_list(context, change.delete, segments, before[TOMBSTONES])
            sources += keyed(meant, sender.requests_by_address)
    resolve = partial(resolve_range, context.storage, context.scratch, files, same_id)
    return Resolution.concat(by_key(context, sources, resolve))


@dataclass(frozen=True)
class _Sender:
    """Makes the rows of the shuffle, which all have the same columns.

    `detail` is the title of WAT metadata, the target of a redirect, or the file of a tombstone.
    """

    files: InputFiles
    generation: int
    drift: Drift
    has_tags: bool
    has_revisits: bool

    def records(self, number: int, segment: Segment) -> Iterator[Rows]:
        names = {"id", "date", "title", "canonical", "file", "body_digest", *_AS_STORED}
        rows = segment[DOCUMENTS].read(sorted(names))
        is_stored = segment[LIVE].rows > 0
        generations = np.full(len(rows), self.generation)
        kept = np.ones(len(rows), bool)
        if is_stored:
            kept = ~segment.deleted()
            rows, generations = rows.filter(to_arrow(kept)), segment[LIVE].array("generation")[kept]
        kind, file = to_numpy(rows["kind"]), self.files.numbers(rows["file"])
        stored_role = np.where(self.files.withdrawn[file], Role.WITHDRAWN, Role.STORED)
        detail = pc.if_else(to_arrow(kind == Kind.METADATA), rows["title"], rows["canonical"])
        date = pc.add(rows["date"].cast(pa.int64()), EPOCH_MICROSECONDS)
        yield self._rows(
            rows["id"],
            stored_role if is_stored else Role.READ,
            pc.if_else(to_arrow(kind > Kind.EXTRACT), detail, None),
            segment=number,
            date=to_numpy(date.fill_null(UNDATED)),
            generation=generations,
            file=file,
            body_digest=to_numpy(rows["body_digest"].fill_null(UNKNOWN)),
            drift=self.files.drift[file],
            **{name: to_numpy(rows[name]) for name in _AS_STORED},
            **{name: values[kept] for name, values in self._capture_columns(segment).items()},
        )

    def _capture_columns(self, segment: Segment) -> dict[str, Array]:
        if not segment[CAPTURES].rows and not self.has_revisits:
            return {}
        flags = captures_by_row(segment, _CAPTURE_FLAGS)
        columns = {name: to_numpy(flags[name].fill_null(False)) for name in _CAPTURE_FLAGS}
        if self.has_revisits:
            names = capture_names(segment)
            columns |= {name: hashes(names[name]) for name in ALL_NAMES}
            columns["no_reference"] = to_numpy(names["no_reference"])
        return columns

    def tombstones(self, rows: pa.Table) -> Rows:
        """A tombstone may outlast its file's place among the inputs, so it carries the name."""
        file = self.files.numbers(rows["file"])
        drift = np.maximum(to_numpy(rows["drift"].fill_null(Drift.NONE)), self.drift)
        return self._rows(
            rows["id"],
            Role.TOMBSTONE,
            rows["file"],
            file=np.where(to_numpy(rows["file"].is_null()), NO_FILE, file),
            position=to_numpy(rows["position"].fill_null(UNKNOWN)),
            body_digest=to_numpy(rows["body_digest"].fill_null(UNKNOWN)),
            version=to_numpy(rows["version"]),
            drift=np.maximum(drift, self.files.drift[file]),
        )

    def superseded(self, duplicates: pa.Table) -> Rows:
        """The generations of superseded versions, so that reading them again undoes no update."""
        rows = duplicates.filter(pc.is_in(duplicates["reason"], pa.array(["id", "retired"])))
        names = ("position", "version", "generation")
        numbers = {name: to_numpy(rows[name].fill_null(0)) for name in names}
        file = self.files.numbers(rows["file"])
        return self._rows(rows["id"], Role.REMEMBERED, file=file, **numbers)

    def requests(self, file: SourceFile) -> Iterator[Rows]:
        """The lines of the delete list that are no address."""
        for ids in read_ids(file):
            yield self._rows(ids.filter(variant_keys(ids).is_null()), Role.REQUEST)

    def requests_by_address(self, meant: pa.Table) -> Rows:
        return self._rows(meant["name"], Role.REQUEST)

    def _rows(
        self, ids: Column, role: object, detail: Column | None = None, **numbers: object
    ) -> Rows:
        types = dict.fromkeys(_NUMBERS, "int64") | dict.fromkeys(_CAPTURE_FLAGS, "int8")
        if self.has_revisits:
            types |= dict.fromkeys(_FOR_REVISITS, "int64")
        columns = {name: np.full(len(ids), numbers.get(name, 0), types[name]) for name in types}
        texts = pa.nulls(len(ids), pa.string()) if detail is None else detail
        keys, tags = split_tags(ids) if self.has_tags else (ids, np.full(len(ids), UNTAGGED))
        return Rows.of(
            keys, role=np.full(len(ids), role, np.int8), detail=texts, tag=tags, **columns
        )
