"""Writing documents, with their captures and links, as segments."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from operator import attrgetter

import numpy as np
import pyarrow as pa
import xxhash

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.corpus import tables
from corpusmill.corpus.document import CAPTURE_FIELDS, Document, Hrefs
from corpusmill.corpus.fields.json_values import as_text
from corpusmill.corpus.fields.stored import with_fields
from corpusmill.ingest.held_fields import HeldFields
from corpusmill.ingest.link_columns import LinkColumns
from corpusmill.ingest.segment_writer import LINK_BYTES, SegmentWriter
from corpusmill.ingest.settings import InputSettings
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.strings import take
from corpusmill.store.storage import Storage

_ROW_OVERHEAD_BYTES, _CAPTURE_BYTES = 64, 256
_MOST_DOCUMENTS = 1 << 17
"""However short it is, a document takes about 1 kB as Python objects until it is written."""


class DocumentSegments(SegmentWriter):
    def __init__(
        self, storage: Storage, name: str, limit_bytes: int, settings: InputSettings
    ) -> None:
        super().__init__(storage, name, limit_bytes)
        self._named = settings.named_fields
        self._field_of = {tables.column_of(field): field for field in self._named}
        self._documents: list[Document] = []
        self._bodies: list[bytes] = []
        """Their texts in UTF-8, encoded once for the size, the digests and the column."""
        self._fields = HeldFields(settings)
        self._field_bytes = 0
        """Fields have a limit of their own, or each split would leave a second, small segment."""
        self._sources: list[str] = []

    def add(self, document: Document, file: str) -> None:
        self._documents.append(document)
        self._sources.append(file)
        size_bytes = len(document.id) + len(document.title) + len(document.url or "")
        self._field_bytes += self._fields.add(document)
        if document.links:
            links = document.links = LinkColumns.of(document.links)
            size_bytes += sum(map(len, chain(links.targets, links.anchors)))
            size_bytes += LINK_BYTES * len(links)
        if document.capture:
            hrefs = document.hrefs.links if document.hrefs else ()
            size_bytes += _CAPTURE_BYTES + sum(map(len, filter(None, hrefs)))
        self._bodies.append(document.text.encode(errors="replace"))
        self._grew(size_bytes + len(self._bodies[-1]) + _ROW_OVERHEAD_BYTES)
        if self._field_bytes >= self._limit_bytes or len(self._documents) == _MOST_DOCUMENTS:
            self.flush()

    def _write_held(self) -> None:
        documents = self._documents
        rows = np.arange(len(documents), dtype=np.int32)
        digests = list(map(partial(_digest, self._named), documents, self._bodies))
        cells, fields_digests = self._fields.take()
        versions = map(_version, documents, self._sources, digests)
        bodies = map(xxhash.xxh3_64_intdigest, self._bodies)
        columns: dict[str, object] = {
            "row": rows,
            "file": self._sources,
            "digest": np.array(digests, np.uint64).view(np.int64),
            "version": np.fromiter(versions, np.uint64).view(np.int64),
            "body_digest": np.fromiter(bodies, np.uint64).view(np.int64),
            "fields_digest": fields_digests,
        }
        for field in tables.DOCUMENTS.columns:
            if field.name not in columns:
                columns[field.name] = _array(self._values(field.name), field.type)
        table, columns = with_fields(columns, cells, self._named)
        self._write(table, **columns)
        self._write_captures()
        self._write_document_links(rows)
        self._documents, self._bodies, self._sources, self._field_bytes = [], [], [], 0

    def _write_document_links(self, rows: Array) -> None:
        linking = [document for document in self._documents if document.links]
        if not linking:
            return
        links = [LinkColumns.of(document.links) for document in linking]
        counts = [len(document.links) for document in self._documents]
        names = [each.id for each in linking] + _joined(each.targets for each in links)
        fallbacks = [""] * len(linking) + _joined(each.fallbacks for each in links)
        distinct, codes = _distinct_pairs(names, fallbacks)
        sources = np.repeat(codes[: len(linking)], list(map(len, links)))
        ends = np.column_stack([sources, codes[len(linking) :]])
        self._write_links(*distinct, np.repeat(rows, counts), ends)
        if any(anchors := _joined(each.anchors for each in links)):
            self._write(tables.LINK_ANCHORS, anchor=_array(anchors, pa.string()))

    def _write_captures(self) -> None:
        rows = [row for row, document in enumerate(self._documents) if document.capture]
        if not rows:
            return
        captures = [self._documents[row].capture for row in rows]
        hrefs = [self._documents[row].hrefs or Hrefs(None, None, ()) for row in rows]
        values: dict[str, Sequence[object]] = {
            "row": rows,
            **{name: list(map(attrgetter(name), captures)) for name in CAPTURE_FIELDS},
            "base_href": [each.base for each in hrefs],
            "canonical_href": [each.canonical for each in hrefs],
            "link_hrefs": [each.links for each in hrefs],
        }
        columns = {c.name: _array(values[c.name], c.type) for c in tables.CAPTURES.columns}
        self._write(tables.CAPTURES, **columns)

    def _values(self, column: str) -> Sequence[object]:
        documents, named = self._documents, self._field_of.get(column)
        own = self._bodies if column == "text" else list(map(attrgetter(column), documents))
        if named is None:
            return own
        pairs = zip(documents, own, strict=True)
        return [as_text(document.fields.get(named)) or value for document, value in pairs]


def _joined(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(chain.from_iterable(lists))


def _distinct_pairs(left: list[str], right: list[str]) -> tuple[tuple[pa.Array, pa.Array], Array]:
    """The two sides of the distinct pairs as they first come, and the code of each given pair."""
    lefts, rights = Interner(), Interner()
    keys = lefts.add(_array(left, pa.string())).astype(np.int64) << 32
    pairs = to_arrow(keys | rights.add(_array(right, pa.string()))).dictionary_encode()
    left_codes, right_codes = np.divmod(to_numpy(pairs.dictionary), 1 << 32)
    sides = take(lefts.strings(), left_codes), take(rights.strings(), right_codes)
    return sides, to_numpy(pairs.indices)


def _digest(named: list[str], document: Document, body: bytes) -> int:
    """Hash a record's content. Its place, its fetch and its unnamed fields are no part of that.

    So records that differ only in such fields do not collide, and a deleted one stays deleted.
    """
    date = None if document.capture else document.date
    parts = ["", document.title, str(document.url), str(date), str(document.canonical)]
    parts.append(str(document.kind))
    parts += [str(as_text(document.fields[name])) for name in named if name in document.fields]
    if document.links:
        parts += chain.from_iterable(LinkColumns.of(document.links).rows())
    return xxhash.xxh3_64_intdigest(body + "\0".join(parts).encode(errors="replace"))


def _version(document: Document, file: str, digest: int) -> int:
    fetch = f"\0{document.date}\0{document.capture.record_id}" if document.capture else ""
    return xxhash.xxh3_64_intdigest((file + fetch).encode(errors="replace"), digest)


def _array(values: Sequence[object], kind: pa.DataType) -> pa.Array:
    """JSON escapes can spell half a surrogate pair, which UTF-8 cannot."""
    try:
        return pa.array(values, kind)
    except UnicodeEncodeError:
        return pa.array(
            [v.encode(errors="replace") if isinstance(v, str) else v for v in values], kind
        )
