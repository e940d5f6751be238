"""The vector of a text as the mean or sum of those of its words, and a Parquet export of those."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from corpusmill.arrays import Array, contiguous, offsets_of, to_arrow, to_lists
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import InputError
from corpusmill.io.exports import ExportFormat
from corpusmill.store.table_set import Tables
from corpusmill.text.tokenizer import Tokenizer
from corpusmill.vectors.keyed_vectors import KeyedVectors

POOLINGS = ("mean", "sum")
_MARK = {b"corpusmill": b"document vectors"}


def pooled(keyed: KeyedVectors, texts: pa.Array, pooling: str) -> tuple[Array, Array]:
    """Return each text's vector, and how many of its words have one. With none, it is zeros."""
    if pooling not in POOLINGS:
        raise InputError(f"cannot pool by {pooling!r}. Choose from: {', '.join(POOLINGS)}")
    tokenizer = Tokenizer(keyed.text)
    tokens = tokenizer.tokenize_all([texts])
    vectors, known = keyed.vectors(tokenizer.dictionary.strings().to_pylist())
    lengths = np.bincount(tokens.sentence_texts, tokens.sentence_lengths, len(texts))
    offsets = offsets_of(lengths.astype(np.int64))
    ones = np.ones(len(tokens.codes), np.float32)
    counts = csr_array((ones, tokens.codes, offsets), (len(texts), len(vectors)))
    sums = counts @ vectors
    used = (counts @ known.astype(np.float64)).astype(np.int64)
    if pooling == "mean":
        sums /= np.maximum(used, 1)[:, None]
    return sums, used


def document_vectors_format(keyed: KeyedVectors, ingested: Tables, pooling: str) -> ExportFormat:
    """The file has a row for each live document, with the pooled vector of its body."""
    vector = pa.list_(pa.float32(), keyed.dimensions)
    schema = pa.schema({"id": pa.string(), "vector": vector, "words": pa.int64()}, _MARK)

    def write(path: Path) -> None:
        with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
            for segment in segments_with(ingested, DOCUMENTS):
                rows = pa.concat_tables(segment.live_documents(["id", "text"]))
                vectors, used = pooled(keyed, contiguous(rows["text"]), pooling)
                columns = [rows["id"], to_lists(vectors), to_arrow(used)]
                writer.write_table(pa.table(columns, schema=schema))

    return ExportFormat("document-vectors", write, lambda f: pq.read_schema(f).metadata == _MARK)
