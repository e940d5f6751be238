"""Word vectors in word2vec's text or binary form, and those of documents as Parquet."""

import io
import tempfile
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corpusmill.arrays import Array, to_arrow, to_lists
from corpusmill.io.exports import ExportFormat
from corpusmill.io.lines import strings, write_lines
from corpusmill.vectors.keyed_vectors import KeyedVectors
from corpusmill.vectors.word2vec_format import read_vectors

_ROWS_AT_ONCE = 1 << 12
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_MARK = {b"corpusmill": b"document vectors"}


def word2vec_format(space: KeyedVectors, location: str) -> ExportFormat:
    """The commonest word comes first, as gensim's `restrict_vocab` expects."""
    suffixes = Path(location.lower()).suffixes
    compression = _COMPRESSIONS.get("".join(suffixes[-1:]))
    binary = suffixes[: -1 if compression else None][-1:] == [".bin"]

    def recognises(file: pa.NativeFile) -> bool:
        """The format has no room for a mark, so only its size and words tell whose a file is."""
        stream = io.BufferedReader(pa.input_stream(file, compression))
        if not stream.peek().startswith(_header(space)):
            return False
        own = _words(space, np.argsort(space.stored.array("rank"))[:_ROWS_AT_ONCE])
        return [word for word, _ in islice(read_vectors(stream, location), len(own))] == own

    write = partial(_write_words, space, compression, binary)
    return ExportFormat("matching word vector", write, recognises)


def _header(space: KeyedVectors) -> bytes:
    return b"%d %d\n" % (space.stored.rows, space.dimensions)


def _words(space: KeyedVectors, rows: Array) -> list[str]:
    return [space.words[row].replace(" ", "_") for row in rows]


def _write_words(space: KeyedVectors, compression: str | None, binary: bool, path: Path) -> None:
    order, shape = np.argsort(space.stored.array("rank")), (space.stored.rows, space.dimensions)
    with (
        tempfile.TemporaryFile(dir=path.parent) as spill,
        pa.output_stream(path, compression) as out,
    ):
        for rows in space.batches():
            spill.write(rows.data)
        spill.flush()
        matrix = np.memmap(spill, np.float32, "r", shape=shape)
        out.write(_header(space))
        for start in range(0, len(order), _ROWS_AT_ONCE):
            some = order[start : start + _ROWS_AT_ONCE]
            words = _words(space, some)
            if binary:
                pairs = zip(words, matrix[some].astype("<f4"), strict=True)
                out.write(b"".join(b"%b %b\n" % (w.encode(), v.tobytes()) for w, v in pairs))
            else:
                numbers = pc.binary_join(to_lists(matrix[some]).cast(pa.list_(pa.string())), " ")
                write_lines(out, strings(words), " ", numbers, "\n")


def document_vectors_format(
    dimensions: int, batches: Iterable[tuple[pa.Array, Array, Array]]
) -> ExportFormat:
    """From ids, vectors, and how many words each is made of."""
    columns = {"id": pa.string(), "vector": pa.list_(pa.float32(), dimensions), "words": pa.int64()}
    schema = pa.schema(columns, _MARK)

    def write(path: Path) -> None:
        with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
            for ids, vectors, used in batches:
                writer.write_table(
                    pa.table([ids, to_lists(vectors), to_arrow(used)], schema=schema)
                )

    return ExportFormat(
        "document-vectors", write, lambda file: pq.read_schema(file).metadata == _MARK
    )
