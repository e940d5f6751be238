"""Cutting a stream of documents or links into segments."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from corpusmill.arrays import Array, to_numpy
from corpusmill.corpus import tables
from corpusmill.corpus.document import CAPTURE_FIELDS, Document, Hrefs
from corpusmill.ingest.web.urls import NOT_AN_ID, record_link
from corpusmill.kernels.jit import Int32s, kernel
from corpusmill.kernels.strings import Interner, byte_order, take
from corpusmill.store.records import fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table
from corpusmill.store.writer import write_table

_ROW_OVERHEAD_BYTES, _CAPTURE_BYTES = 64, 256
_LINK_BYTES, _NAME_BYTES = 8, 12


class _Segments(ABC):
    """Holds one segment in memory. `name` makes the names of its segments unique in the root."""

    def __init__(self, storage: Storage, name: str, limit_bytes: int) -> None:
        self._storage, self._name, self._limit_bytes = storage, name, limit_bytes
        self._size_bytes = 0
        self.files: list[DataFile] = []

    def flush(self) -> None:
        if self._size_bytes:
            self._segment = "s" + fingerprint([self._name, self._limit_bytes, len(self.files)])[:16]
            self._write_held()
        self._size_bytes = 0

    @abstractmethod
    def _write_held(self) -> None:
        """Write what is held, and let go of it."""

    def _grew(self, size_bytes: int) -> None:
        self._size_bytes += size_bytes
        if self._size_bytes >= self._limit_bytes:
            self.flush()

    def _write(self, table: Table, /, **columns: object) -> None:
        self.files += write_table(self._storage, table, self._segment, **columns)

    def _write_links(self, names: pa.Array, fallbacks: pa.Array, row: Array, ends: Array) -> None:
        """`ends` has a row for each link, with the codes of its source and target."""
        order, _ = byte_order(names)
        if fallbacks.null_count:
            order = order[np.bincount(ends.ravel(), minlength=len(names))[order] > 0]
        ranks = np.empty(len(names), np.int32)
        ranks[order] = np.arange(len(order))
        self._write(tables.LINK_NAMES, name=take(names, order), fallback=take(fallbacks, order))
        source, target = _recoded(ends.astype(np.int32, copy=False).ravel(), ranks)
        self._write(tables.LINKS, row=row, source=source, target=target)


class DocumentSegments(_Segments):
    def __init__(
        self, storage: Storage, name: str, limit_bytes: int, fields: Sequence[str]
    ) -> None:
        super().__init__(storage, name, limit_bytes)
        self._table = tables.documents_with(fields)
        self._field_of = {tables.column_of(field): field for field in fields}
        self._documents: list[Document] = []
        self._sources: list[str] = []

    def add(self, document: Document, file: str) -> None:
        self._documents.append(document)
        self._sources.append(file)
        texts = (document.id, document.title, document.url, *document.fields.values())
        size_bytes = sum(map(len, filter(None, texts))) + _ROW_OVERHEAD_BYTES
        size_bytes += sum(
            len(link.target) + len(link.anchor) + _LINK_BYTES for link in document.links
        )
        if document.capture:
            hrefs = document.hrefs.links if document.hrefs else ()
            size_bytes += _CAPTURE_BYTES + sum(map(len, filter(None, hrefs)))
        text = document.text
        size_bytes += len(text) if text.isascii() else len(text.encode(errors="replace"))
        self._grew(size_bytes)

    def _write_held(self) -> None:
        documents = self._documents
        rows = np.arange(len(documents), dtype=np.int32)
        digests = list(map(_digest, documents))
        versions = map(_version, documents, self._sources, digests)
        bodies = (xxhash.xxh3_64_intdigest(d.text.encode(errors="replace")) for d in documents)
        columns = {
            "row": rows,
            "file": self._sources,
            "digest": np.array(digests, np.uint64).view(np.int64),
            "version": np.fromiter(versions, np.uint64).view(np.int64),
            "body_digest": np.fromiter(bodies, np.uint64).view(np.int64),
        }
        for field in self._table.columns:
            if field.name not in columns:
                columns[field.name] = _array(self._values(field.name), field.type)
        self._write(self._table, **columns)
        self._write_captures()
        self._write_document_links(rows)
        self._documents, self._sources = [], []

    def _write_document_links(self, rows: Array) -> None:
        documents = self._documents
        links = [link for document in documents for link in document.links]
        if not links:
            return
        holders = np.repeat(rows, [len(document.links) for document in documents])
        codes: dict[tuple[str, str], int] = {}
        sources = [codes.setdefault((d.id, ""), len(codes)) if d.links else 0 for d in documents]
        targets = [codes.setdefault(link[:2], len(codes)) for link in links]
        names, fallbacks = (_array(list(side), pa.string()) for side in zip(*codes, strict=True))
        ends = np.column_stack([np.array(sources)[holders], targets])
        self._write_links(names, fallbacks, holders, ends)
        if any(anchors := [link.anchor for link in links]):
            self._write(tables.LINK_ANCHORS, anchor=_array(anchors, pa.string()))

    def _write_captures(self) -> None:
        rows = [row for row, document in enumerate(self._documents) if document.capture]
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

    def _values(self, column: str) -> list[object]:
        named = self._field_of.get(column, "")
        if column not in tables.DOCUMENTS.schema.names:
            return [document.fields.get(named) for document in self._documents]
        own = attrgetter(column)
        return [document.fields.get(named) or own(document) for document in self._documents]


class EdgeSegments(_Segments):
    def __init__(self, storage: Storage, name: str, limit_bytes: int) -> None:
        # Splits are cut to fill one segment, and a small remainder would list most names again.
        super().__init__(storage, name, limit_bytes * 5 // 4)
        self._names = Interner()
        self._held: list[tuple[Array, Array | None]] = []
        self.counts = Counter[str]()

    def add(self, data: Array, starts: Array, ends: Array, weights: Array | None) -> None:
        """Take edges as spans of padded bytes: a source, its target, the next source, and so on."""
        before = self._names_bytes()
        self._held.append((self._names.add_spans(data, starts, ends).reshape(-1, 2), weights))
        self._grew(len(starts) // 2 * _LINK_BYTES + self._names_bytes() - before)

    def _names_bytes(self) -> int:
        """Where few links share a name, the table of names is what takes the memory."""
        return self._names.size * _NAME_BYTES + self._names.size_bytes // 2

    def _write_held(self) -> None:
        names = self._names.strings()
        fallbacks = _fallbacks(names)
        ends = np.concatenate([ends for ends, _ in self._held])
        kept: Array | slice = slice(None)
        if fallbacks.null_count:
            kept = to_numpy(fallbacks.is_valid())[ends].all(axis=1)
            self.counts["dropped"] += len(ends) - int(kept.sum())
        self._write_links(names, fallbacks, np.full(len(ends[kept]), -1, np.int32), ends[kept])
        self.counts["edges"] += len(ends[kept])
        self.counts["link_fallbacks"] += pc.sum(pc.not_equal(fallbacks, ""), min_count=0).as_py()
        if any(weights is not None for _, weights in self._held):
            weights = [np.ones(len(ends)) if w is None else w for ends, w in self._held]
            self._write(tables.LINK_WEIGHTS, weight=np.concatenate(weights)[kept])
        self._names, self._held = Interner(), []


def _fallbacks(names: pa.Array) -> pa.Array:
    """The fallback of each name, or null if its links are dropped. Only URLs go through Python."""
    fallbacks = pa.repeat("", len(names))
    addresses = pc.match_substring_regex(names, NOT_AN_ID)
    links = [record_link(name, "", "", None) for name in names.filter(addresses).to_pylist()]
    found = pa.array([link and link.fallback for link in links], pa.string())
    return pc.replace_with_mask(fallbacks, addresses, found) if links else fallbacks


@kernel
def _recoded(ends: Int32s, ranks: Int32s) -> Array:
    """Recode into a row of sources and one of targets. NumPy would widen each code to 64 bits."""
    sides = np.empty((2, len(ends) // 2), np.int32)
    for link in range(len(ends) // 2):
        sides[0, link] = ranks[np.uint32(ends[2 * link])]
        sides[1, link] = ranks[np.uint32(ends[2 * link + 1])]
    return sides


def _digest(document: Document) -> int:
    """Hash a record's content. Its place in the file and its fetch are no part of that."""
    date = None if document.capture else document.date
    beside = (document.title, document.url, date, document.canonical, document.kind.value)
    parts = [document.text, *map(str, beside), *map(str, document.fields.values())]
    parts += chain.from_iterable(document.links)
    return xxhash.xxh3_64_intdigest("\0".join(parts).encode(errors="replace"))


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
