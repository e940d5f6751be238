"""The Common Index File Format: a header, a message for each term, and one for each document."""

import gzip
import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusmill.arrays import run_starts, to_numpy
from corpusmill.errors import InputError
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.live_index import LiveIndex, live_lengths
from corpusmill.index.postings import TermCounts
from corpusmill.index.reader import live_ids
from corpusmill.index.settings import AUTO
from corpusmill.io import protobuf
from corpusmill.io.exports import ExportFormat

_VERSION = 1
_MARK = "Exported by corpusmill"
_GZIP_MAGIC = b"\x1f\x8b"
_HEADER_BYTES = 64
"""The description, which starts with the mark, starts within so many bytes."""


def ciff_format(index: LiveIndex, analyzer: Analyzer, location: str) -> ExportFormat:
    if max(index.documents, index.terms) >= 1 << 31:
        raise InputError("CIFF cannot hold 2^31 documents or terms, and this root has more")
    lemmas = analyzer.index.lemmas
    stemming = f"lemmas {lemmas}" if lemmas else f"stemmer {analyzer.index.stemmer}"
    stop_words = "each language's" if analyzer.index.stopwords == AUTO else len(analyzer.stop_words)
    description = (
        f"{_MARK}: all fields as one, tokenizer {analyzer.text.tokenizer}, "
        f"{stemming}, {stop_words} stop words left out"
    )
    write = partial(_write, index, description, location.lower().endswith(".gz"))
    return ExportFormat("ciff", write, _is_export)


def _write(index: LiveIndex, description: str, compressed: bool, path: Path) -> None:
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", 1, file, mtime=0) if compressed else file as sink,
    ):
        for messages in _messages(index, description):
            sink.write(protobuf.stream(messages))


def _messages(index: LiveIndex, description: str) -> Iterator[pa.Array]:
    counts = _VERSION, index.terms, index.documents, index.terms, index.documents, index.tokens
    yield protobuf.message(
        *(protobuf.integers(field, np.array([count])) for field, count in enumerate(counts, 1)),
        protobuf.doubles(7, np.array([index.tokens / max(index.documents, 1)])),
        protobuf.embedded(8, pa.array([description])),
    )
    for terms, postings in index.by_term():
        yield _postings_lists(terms, postings)
    first = 0
    for segment in index.segments:
        if len(ids := live_ids(segment)):
            numbers = protobuf.integers(1, first + np.arange(len(ids)))
            yield protobuf.message(
                numbers, protobuf.embedded(2, ids), protobuf.integers(3, live_lengths(segment))
            )
        first += len(ids)


def _postings_lists(terms: pa.Table, counts: TermCounts) -> pa.Array:
    """After the first of a list, a document is given as the gap from the one before."""
    gaps = np.where(run_starts(counts.terms), counts.rows, np.diff(counts.rows, prepend=0))
    postings = protobuf.embedded(
        4, protobuf.message(protobuf.integers(1, gaps), protobuf.integers(2, counts.tf))
    )
    return protobuf.message(
        protobuf.embedded(1, terms["term"]),
        protobuf.integers(2, to_numpy(terms["df"])),
        protobuf.integers(3, to_numpy(terms["cf"])),
        protobuf.repeated(postings, np.bincount(counts.terms)),
    )


def _is_export(file: pa.NativeFile) -> bool:
    start = file.read(1 << 12)
    if start.startswith(_GZIP_MAGIC):
        start = gzip.GzipFile(fileobj=io.BytesIO(start)).read(_HEADER_BYTES + len(_MARK))
    versioned = bytes([1 << 3, _VERSION]) in start[1:4]
    return versioned and _MARK.encode() in start[: _HEADER_BYTES + len(_MARK)]
