"""Cutting a stream of documents or links into segments."""

import numpy as np
import pyarrow as pa

from corpusmill.blocks.strings import Interner
from corpusmill.corpus.document import Document
from corpusmill.corpus.tables import DOCUMENTS, LINK_NAMES, LINKS
from corpusmill.store.arrays import Array
from corpusmill.store.records import fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import write_table

_ROW_OVERHEAD_BYTES = 64
_LINK_BYTES = 8


class SegmentWriter:
    """Holds one segment in memory. `name` makes the names of its segments unique in the root."""

    def __init__(self, storage: Storage, name: str, limit_bytes: int) -> None:
        self._storage, self._name, self._limit_bytes = storage, name, limit_bytes
        self.files: list[DataFile] = []
        self._begin()

    def add_document(self, document: Document, file: str) -> None:
        text = _utf8(document.text)
        self._documents.append(
            (_utf8(document.id), _utf8(document.title), text, file, document.position)
        )
        self._targets += map(_utf8, document.links)
        self._link_counts.append(len(document.links))
        beside_text = len(document.id) + len(document.title) + sum(map(len, document.links))
        self._grew(len(text) + beside_text + _ROW_OVERHEAD_BYTES)

    def add_edges(self, data: Array, starts: Array, ends: Array) -> None:
        """Take edges as spans of padded bytes: a source, its target, the next source, and so on."""
        known_bytes = self._names.size_bytes
        codes = self._names.add_spans(data, starts, ends)
        self._links.append((np.full(len(codes) // 2, -1, np.int32), codes[::2], codes[1::2]))
        self._grew(len(codes) // 2 * _LINK_BYTES + (self._names.size_bytes - known_bytes) // 2)

    def flush(self) -> None:
        segment = "s" + fingerprint([self._name, self._limit_bytes, len(self.files)])[:16]
        if self._documents:
            self._write_documents(segment)
        if self._links:
            names, ranks = self._names.in_byte_order()
            row, source, target = map(np.concatenate, zip(*self._links, strict=True))
            self.files += write_table(self._storage, LINK_NAMES, segment, name=names)
            self.files += write_table(
                self._storage, LINKS, segment, row=row, source=ranks[source], target=ranks[target]
            )
        self._begin()

    def _write_documents(self, segment: str) -> None:
        rows = np.arange(len(self._documents), dtype=np.int32)
        columns = {
            field.name: pa.array(values, field.type)
            for field, values in zip(
                DOCUMENTS.columns[1:], zip(*self._documents, strict=True), strict=True
            )
        }
        self.files += write_table(self._storage, DOCUMENTS, segment, row=rows, **columns)
        if self._targets:
            holders = np.repeat(rows, self._link_counts)
            sources = self._names.add(columns["id"])[holders]
            targets = self._names.add(pa.array(self._targets, pa.string()))
            self._links.append((holders, sources, targets))

    def _begin(self) -> None:
        self._documents: list[tuple[bytes, bytes, bytes, str, int]] = []
        self._targets: list[bytes] = []
        self._link_counts: list[int] = []
        self._names = Interner()
        self._links: list[tuple[Array, Array, Array]] = []
        self._size_bytes = 0

    def _grew(self, size_bytes: int) -> None:
        self._size_bytes += size_bytes
        if self._size_bytes >= self._limit_bytes:
            self.flush()


def _utf8(text: str) -> bytes:
    """JSON escapes can spell half a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace")
