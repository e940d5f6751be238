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

from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.embedding.tables import EMBEDDINGS
from corpusmill.errors import InputError
from corpusmill.export.lines import strings, write_lines
from corpusmill.export.output import Format
from corpusmill.sources.vector_files import read_vectors
from corpusmill.store.arrays import Array, to_arrow, to_lists, to_matrix
from corpusmill.store.reader import Tables
from corpusmill.vectors.space import Space

_ROWS_AT_ONCE = 1 << 12
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_MARK = {b"corpusmill": b"document vectors"}


def word2vec_format(space: Space, location: str) -> Format:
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
    return Format("matching word vector", write, recognises)


def _header(space: Space) -> bytes:
    return b"%d %d\n" % (space.stored.rows, space.dimensions)


def _words(space: Space, rows: Array) -> list[str]:
    return [space.words[row].replace(" ", "_") for row in rows]


def _write_words(space: Space, compression: str | None, binary: bool, path: Path) -> None:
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
) -> Format:
    """From ids, vectors, and how many words each is made of."""
    columns = {"id": pa.string(), "vector": pa.list_(pa.float32(), dimensions), "words": pa.int64()}
    schema = pa.schema(columns, _MARK)

    def write(path: Path) -> None:
        with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
            for ids, vectors, used in batches:
                writer.write_table(
                    pa.table([ids, to_lists(vectors), to_arrow(used)], schema=schema)
                )

    return Format("document-vectors", write, lambda file: pq.read_schema(file).metadata == _MARK)


def embeddings_format(tables: Tables) -> tuple[Format, dict[str, int]]:
    """Those of live documents, with their ids. The counts are filled in as it is written."""
    if not tables[EMBEDDINGS].rows:
        raise InputError("no document has text, so there are no embeddings")
    counts = {"vectors": 0, "dimensions": to_matrix(tables[EMBEDDINGS].slice(0, 1)["vector"]).size}
    vector = pa.list_(pa.float32(), counts["dimensions"])
    mark = {b"corpusmill": b"embeddings"}
    schema = pa.schema({"id": pa.string(), "passage": pa.int32(), "vector": vector}, mark)

    def write(path: Path) -> None:
        with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
            for segment in segments_with(tables, EMBEDDINGS):
                ids, live = segment[DOCUMENTS].read(["id"])["id"], to_arrow(segment.live())
                for rows in segment[EMBEDDINGS].batches(["row", "passage", "vector"]):
                    rows = rows.filter(live.take(rows["row"]))
                    writer.write_table(
                        pa.table([ids.take(rows["row"]), *rows.columns[1:]], schema=schema)
                    )
                    counts["vectors"] += len(rows)

    return Format("embeddings", write, lambda file: pq.read_schema(file).metadata == mark), counts
