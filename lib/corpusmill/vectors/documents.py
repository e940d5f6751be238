"""The vector of a text as the mean or sum of those of its words."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from corpusmill.arrays import Array, contiguous, offsets_of
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.errors import InputError
from corpusmill.store.reader import Tables
from corpusmill.text.tokenizer import Tokenizer
from corpusmill.vectors.keyed_vectors import KeyedVectors

POOLINGS = ("mean", "sum")


def document_vectors(
    space: KeyedVectors, ingested: Tables, pooling: str
) -> Iterator[tuple[pa.Array, Array, Array]]:
    """The ids of each segment's live documents, with what `pooled` makes of their bodies."""
    for segment in segments_with(ingested, DOCUMENTS):
        rows = pa.concat_tables(segment.live_documents(["id", "text"]))
        yield rows["id"], *pooled(space, contiguous(rows["text"]), pooling)


def pooled(space: KeyedVectors, texts: pa.Array, pooling: str) -> tuple[Array, Array]:
    """Also how many words of each text have a vector. A text without any gets zeros."""
    if pooling not in POOLINGS:
        raise InputError(f"cannot pool by {pooling!r}. Choose from: {', '.join(POOLINGS)}")
    tokenizer = Tokenizer(space.text)
    tokens = tokenizer.tokenize_all([texts])
    vectors, known = space.vectors(tokenizer.dictionary.strings().to_pylist())
    lengths = np.bincount(tokens.sentence_texts, tokens.sentence_lengths, len(texts))
    ones, offsets = np.ones(len(tokens.codes), np.float32), offsets_of(lengths.astype(np.int64))
    counts = csr_array((ones, tokens.codes, offsets), (len(texts), len(vectors)))
    sums, used = counts @ vectors, (counts @ known.astype(np.float64)).astype(np.int64)
    if pooling == "mean":
        sums /= np.maximum(used, 1)[:, None]
    return sums, used
