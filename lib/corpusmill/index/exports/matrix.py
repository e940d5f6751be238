"""The document-term matrix, a segment at a time, as Parquet or as SciPy's .npz."""

import json
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.arrays import Array, contiguous, to_arrow
from corpusmill.corpus.segments import Segment
from corpusmill.errors import InputError
from corpusmill.index.live_index import BATCH_POSTINGS, LiveIndex, live_lengths
from corpusmill.index.postings import live_counts
from corpusmill.index.reader import live_ids
from corpusmill.index.tables import TERMS
from corpusmill.index.weighting import Weighting
from corpusmill.io.exports import ExportFormat
from corpusmill.io.npz import NpzWriter

_MARK = "corpusmill.matrix.json"
_SCHEMA = pa.schema([("id", pa.string()), ("term", pa.string()), ("weight", pa.float64())])


def matrix_format(index: LiveIndex, weighting: Weighting, location: str) -> ExportFormat:
    if location.lower().endswith(".parquet"):
        return ExportFormat("matrix", partial(_write_parquet, index, weighting), _is_parquet_export)
    if location.lower().endswith(".npz"):
        return ExportFormat("matrix", partial(_write_npz, index, weighting), _is_npz_export)
    raise InputError(f"{location}: the name of a matrix must end in .parquet or .npz")


@dataclass(frozen=True)
class _Entries:
    """The matrix entries of one segment, by document and then by term."""

    rows: Array
    """The segment's live documents are numbered from 0."""
    codes: Array
    """Indices into `terms` and `columns`."""
    weights: Array
    terms: pa.Array
    columns: Array


def _entries(index: LiveIndex, weighting: Weighting, segment: Segment) -> _Entries:
    counts = live_counts(segment)
    codes, rows, tf = counts.take(np.argsort(counts.rows, kind="stable"))
    rows = (np.cumsum(segment.live(), dtype=np.int32) - 1)[rows]
    terms = contiguous(segment[TERMS].read(["term"])["term"])
    columns, df = index.find_terms(terms)
    length, max_tf = live_lengths(segment)[rows], live_lengths(segment, "max_tf")[rows]
    weights = weighting.of_tf(tf, length, max_tf) * weighting.of_df(df[codes], index.documents)
    return _Entries(rows, codes, weights, terms, columns)


def _write_parquet(index: LiveIndex, weighting: Weighting, path: Path) -> None:
    schema = _SCHEMA.with_metadata({_MARK: json.dumps(asdict(weighting))})
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for segment in index.segments:
            ids, entries = live_ids(segment), _entries(index, weighting, segment)
            for start in range(0, len(entries.rows), BATCH_POSTINGS):
                batch = slice(start, start + BATCH_POSTINGS)
                columns = [
                    ids.take(to_arrow(entries.rows[batch])),
                    entries.terms.take(to_arrow(entries.codes[batch])),
                    to_arrow(entries.weights[batch]),
                ]
                writer.write_table(pa.Table.from_arrays(columns, schema=schema))


def _write_npz(index: LiveIndex, weighting: Weighting, path: Path) -> None:
    shape = index.documents, index.terms
    integer = np.int32 if max(*shape, index.postings) < 1 << 31 else np.int64
    with NpzWriter(path) as npz:
        npz.text(_MARK, json.dumps(asdict(weighting)))
        npz.whole("format", np.array(b"csr"))
        npz.whole("shape", np.array(shape))
        npz.strings("ids.json", map(live_ids, index.segments))
        npz.strings("terms.json", (rows["term"] for rows in index.vocabulary("term")))
        npz.append("data", np.empty(0))
        npz.append("indices", np.empty(0, integer))
        npz.append("indptr", np.zeros(1, integer))
        written = 0
        for segment in index.segments:
            entries = _entries(index, weighting, segment)
            sizes = np.bincount(entries.rows, minlength=int(segment.live().sum()))
            npz.append("data", entries.weights)
            npz.append("indices", entries.columns[entries.codes].astype(integer))
            npz.append("indptr", (written + np.cumsum(sizes)).astype(integer))
            written += len(entries.rows)


def _is_parquet_export(file: pa.NativeFile) -> bool:
    return _MARK.encode() in (pq.read_schema(file).metadata or ())


def _is_npz_export(file: pa.NativeFile) -> bool:
    return _MARK in ZipFile(file).namelist()
