"""What the views select from: stored tables, and two that only their row order can decode."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.catalog import TABLES
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DICTIONARY, DOCUMENTS, INTERNAL_COLUMNS, SENTENCES, TOKENS
from corpusmill.index.tables import POSTINGS, TERMS
from corpusmill.store.arrays import contiguous, offsets_of
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.snapshot import Snapshot
from corpusmill.views.definitions import View, fitted, view_named

_SENTENCES = pa.schema({"id": pa.string(), "field": pa.int8(), "words": pa.list_(pa.string())})
_POSTINGS = pa.schema(
    {
        "term": pa.string(),
        "stop": pa.bool_(),
        "id": pa.string(),
        "field": pa.int8(),
        "tf": pa.int32(),
    }
)


@dataclass(frozen=True)
class Decoded:
    schema: pa.Schema
    segments: list[Segment]
    read: Callable[[Segment], pa.Table]

    def batches(self, number: int) -> Iterator[pa.RecordBatch]:
        return iter(self.read(self.segments[number]).cast(self.schema).to_batches(1 << 16))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        every = (batch for number in range(len(self.segments)) for batch in self.batches(number))
        return pa.RecordBatchReader.from_batches(self.schema, every).__arrow_c_stream__()


def resolve(snapshot: Snapshot, name: str) -> tuple[View, dict[str, StoredTable | Decoded]]:
    """A view with its tables, as its own stage saw them."""
    stage = view_named(name).stage
    scale = snapshot.manifest(stage).output.stats.get("scale", 1)
    earlier = snapshot.behind.get(stage) or [s for s in snapshot.stages if s not in snapshot.behind]
    tables = snapshot.tables(stage, *(other for other in earlier if other != stage))
    columns = [c for c in tables[DOCUMENTS].stored_schema().names if c not in INTERNAL_COLUMNS]
    view = fitted(name, columns, scale)
    return view, {table: _source(tables, table) for table in view.tables}


def _source(tables: Tables, name: str) -> StoredTable | Decoded:
    if name == SENTENCES.name:
        return Decoded(_SENTENCES, segments_with(tables, SENTENCES), _sentences)
    if name == POSTINGS.name:
        return Decoded(_POSTINGS, segments_with(tables, POSTINGS), _postings)
    return tables[TABLES[name]]


def _sentences(segment: Segment) -> pa.Table:
    row, field, length = segment.sentences()
    words = contiguous(segment[DICTIONARY].read(["word"])[0].take(segment[TOKENS].array("code")))
    lists, ids = (
        pa.ListArray.from_arrays(offsets_of(length), words),
        segment[DOCUMENTS].read(["id"])[0],
    )
    return pa.table([ids.take(row), field, lists], _SENTENCES.names).filter(segment.live()[row])


def _postings(segment: Segment) -> pa.Table:
    terms, postings = segment[TERMS].read(), segment[POSTINGS].read()
    terms = terms.take(np.repeat(np.arange(len(terms)), terms["postings"]))
    ids = segment[DOCUMENTS].read(["id"])[0].take(postings["row"])
    columns = [terms["term"], terms["stop"], ids, postings["field"], postings["tf"]]
    return pa.table(columns, _POSTINGS.names).filter(segment.live()[postings["row"]])
