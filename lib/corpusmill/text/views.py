"""The views of sentences and of the vocabulary."""

import pyarrow as pa

from corpusmill.arrays import contiguous, offsets_of
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DICTIONARY, DOCUMENTS, SENTENCES, TOKENS
from corpusmill.pipeline.views import Decoded, View, as_stored
from corpusmill.store.table_set import Tables

_SENTENCES = pa.schema({"id": pa.string(), "field": pa.int8(), "words": pa.list_(pa.string())})


def _sentences(segment: Segment) -> pa.Table:
    row, field, length, is_kept = segment.kept_sentences()
    words = contiguous(segment[DICTIONARY].read(["word"])[0].take(segment[TOKENS].array("code")))
    lists = pa.ListArray.from_arrays(offsets_of(length), words)
    ids = segment[DOCUMENTS].read(["id"])[0]
    return pa.table([ids.take(row), field, lists], _SENTENCES.names).filter(is_kept)


def _decode_sentences(tables: Tables) -> Decoded:
    return Decoded(_SENTENCES, segments_with(tables, SENTENCES), _sentences)


VIEWS = (
    View(
        "sentences",
        "`id`, `field`, and `words` as a list",
        "SELECT * FROM {sentences}",
        "tokenize",
        _decode_sentences,
    ),
    as_stored("vocabulary", "`word`, `count`", "vocabulary", "word, count"),
)
