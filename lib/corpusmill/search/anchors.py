"""Anchor text as one more field of the documents that it points to. It has no positions."""

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.graph.reader import require_links
from corpusmill.index.postings import SEGMENT_SHIFT, Postings
from corpusmill.index.reader import IndexReader
from corpusmill.index.synonyms import Term
from corpusmill.index.tables import ANCHOR_LENGTHS, ANCHOR_POSTINGS, LENGTHS
from corpusmill.store.snapshot import Snapshot

ANCHOR = "anchor"


class Anchors:
    def __init__(self, snapshot: Snapshot, index: IndexReader) -> None:
        require_links(snapshot, "no document has anchor text")
        self._index, self._tables = index, snapshot.tables("anchors")
        self.stored = self._tables[ANCHOR_POSTINGS]
        self._numbers = {segment.name: number for number, segment in enumerate(index.segments)}
        self.total: int = snapshot.manifest("anchors").output.stats["length"]
        snapshot.warn_if_behind("anchors")

    def postings(self, term: Term) -> Postings:
        batches = []
        for rows in self.stored.scan(term, term):
            # If the stage is behind, it may name segments that are gone.
            segments = rows["segment"].combine_chunks().dictionary_encode()
            known = [self._numbers.get(name, -1) for name in segments.dictionary.to_pylist()]
            numbers = np.array(known)[to_numpy(segments.indices)]
            documents = numbers << SEGMENT_SHIFT | to_numpy(rows["row"])
            field = np.full(len(rows), len(self._index.fields), np.int8)
            batches.append(Postings(documents, field, to_numpy(rows["tf"])).take(numbers >= 0))
        found = Postings.concat(batches)
        found = found.take(np.argsort(found.documents))
        return found.take(self._index.is_live(found.documents))

    def lengths_of(self, segment: Segment) -> Array:
        stored = self._tables[ANCHOR_LENGTHS].part(segment.name)
        return stored.array("length") if stored.rows else np.zeros(segment[LENGTHS].rows, np.int32)
