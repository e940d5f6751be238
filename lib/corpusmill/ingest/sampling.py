"""Sampling the first records of some input files, to estimate the size of the whole input."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import pyarrow as pa

from corpusmill.corpus.document import Document, Kind, Record
from corpusmill.ingest.edges.batch import Edges
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile, Split
from corpusmill.ingest.files.streams import open_stored, reading_of
from corpusmill.ingest.formats.edges import edge_layout, edges_in
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.formats.records import records_in
from corpusmill.ingest.screening import screen
from corpusmill.ingest.settings import InputSettings, LinkSettings

T = TypeVar("T")
_Read = Callable[[Reading], Iterator[tuple[T | None, int]]]
"""It yields each item with its size in bytes, and None for a record that is not kept."""

_SAMPLE_BYTES, _LEAST_BYTES_PER_FILE = 8 << 20, 1 << 20
_MOST_FILES = 500
_MOST_READ_BYTES = 64 << 20
_RECORD_BYTES = 64
_STORED_PER_KEPT = 4
"""Where most records are skipped or rejected, the sample stays small and reading still ends."""


@dataclass(frozen=True)
class Sample(Generic[T]):
    items: list[T]
    size_bytes: int
    stored_bytes: float
    """How much of the files the items take up there."""

    def scale(self, files: list[SourceFile]) -> float:
        """How many times as much these files hold."""
        return sum(file.size_bytes for file in files) / max(self.stored_bytes, 1)


def sample_documents(files: list[SourceFile], settings: InputSettings) -> Sample[Document]:
    return _sample([file for file in files if file.format != EDGE_FORMAT], settings, _documents)


def sample_links(
    files: list[SourceFile], settings: InputSettings, links: LinkSettings
) -> Sample[pa.Table]:
    """Tables of source, target and perhaps weight."""
    edge_files = [file for file in files if file.format == EDGE_FORMAT]
    return _sample(edge_files, settings, partial(_links, links))


def first_records(records: Iterable[Record], size_bytes: int) -> Iterator[Record]:
    """Yield records until they hold `size_bytes` of text."""
    for record in records:
        yield record
        size_bytes -= _RECORD_BYTES + (len(record.text) if isinstance(record, Document) else 0)
        if size_bytes <= 0:
            return


def _documents(reading: Reading) -> Iterator[tuple[Document | None, int]]:
    for read in records_in(reading):
        record = screen(read, reading.settings) if isinstance(read, Document) else read
        if isinstance(record, Document) and record.kind <= Kind.EXTRACT:
            texts = (record.id, record.title, record.text, *(each.target for each in record.links))
            yield record, _RECORD_BYTES + sum(map(len, texts))
        else:
            yield None, _RECORD_BYTES


def _links(links: LinkSettings, reading: Reading) -> Iterator[tuple[pa.Table | None, int]]:
    for edges in edges_in(reading, edge_layout(reading.split.file, reading.settings, links)):
        if not isinstance(edges, Edges):
            yield None, _RECORD_BYTES
            continue
        weights = {} if edges.weights is None else {"weight": edges.weights}
        ends = {"source": edges.sources(), "target": edges.targets()}
        yield pa.table(ends | weights), len(edges.data)


def _sample(files: list[SourceFile], settings: InputSettings, read: _Read[T]) -> Sample[T]:
    quota = max(_SAMPLE_BYTES // max(len(files), 1), _LEAST_BYTES_PER_FILE)
    heads: list[Sample[T]] = []
    for file in random.Random(1).sample(files, min(len(files), _MOST_FILES)):
        kept, stored = sum(h.size_bytes for h in heads), sum(h.stored_bytes for h in heads)
        if max(kept, stored / _STORED_PER_KEPT) < _SAMPLE_BYTES:
            heads.append(_head(file, settings, read, quota))
    return Sample(
        [item for head in heads for item in head.items],
        sum(head.size_bytes for head in heads),
        sum(head.stored_bytes for head in heads),
    )


def _head(file: SourceFile, settings: InputSettings, read: _Read[T], quota: int) -> Sample[T]:
    """Readers run ahead by their buffers, so a rate is taken between two refills of those."""
    items, kept, seen = list[T](), 0, 0
    refills: list[tuple[int, int]] = []
    with open_stored(file) as stored:
        for item, size in read(reading_of(stored, Split(file), settings)):
            if not refills or stored.tell() > refills[-1][0]:
                refills.append((stored.tell(), seen))
            if len(refills) > 2:
                (start, before), (stop, after) = refills[1], refills[-1]
                if max(after - before, (stop - start) / _STORED_PER_KEPT) >= quota:
                    return Sample(items, kept, kept * (stop - start) / (after - before))
            if seen > _MOST_READ_BYTES:
                return Sample(items, kept, kept * stored.tell() / seen)
            if kept < quota:
                if item is not None:
                    items.append(item)
                kept += size
            seen += size
    return Sample(items, kept, file.size_bytes * (kept / seen if seen else 1))
