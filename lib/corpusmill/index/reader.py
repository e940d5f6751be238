"""Reading the index of a snapshot."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.vocabulary import one_word
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.synonyms import Term
from corpusmill.index.tables import DIRECTORY, IDF, LENGTHS, POSITIONS, POSTINGS
from corpusmill.store.arrays import Array, run_starts, to_numpy
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.words import words

ROW_SHIFT, _FIELD_SHIFT = 39, 32


@dataclass(frozen=True)
class PostingList:
    """Where one term's postings lie in one segment."""

    segment_number: int
    first_posting: int
    postings: int
    first_position: int


class IndexReader:
    def __init__(self, snapshot: Snapshot) -> None:
        self._tables = snapshot.tables("idf", "index", "ingest")
        stats = snapshot.manifest("idf").output.stats
        self.analyzer = Analyzer.of(snapshot)
        self.documents: int = stats["documents"]
        self.mean_length: float = stats["length"] / max(self.documents, 1)
        self.segments: list[Segment] = segments_with(self._tables, LENGTHS)
        places = {segment.name: number for number, segment in enumerate(self.segments)}
        self._numbers = [places.get(name) for name in stats["segments"]]
        self.rows_of = lru_cache(maxsize=64)(self._rows_of)

    def describe(self, word: str) -> Json:
        token = one_word(word, words(word, self.analyzer.text))
        (term,), (stop,) = self.analyzer.terms([token])
        return {"term": term, **self.statistics((term, stop))}

    def statistics(self, term: Term) -> Json:
        for row in self._tables[IDF].lookup(*term):
            return {key: row[key] for key in ("df", "cf", "idf")}
        return {"df": 0, "cf": 0, "idf": None}

    def lists(self, term: Term) -> Iterator[PostingList]:
        for row in self._tables[DIRECTORY].lookup(*term):
            # The base layer may list segments that compaction has since replaced.
            if (number := self._numbers[row["segment_number"]]) is not None:
                yield PostingList(number, *(row[name] for name in DIRECTORY.schema.names[3:]))

    def frequencies(self, place: PostingList) -> tuple[Array, Array]:
        """The rows that hold the term, live or not, and its tf over all fields."""
        stored = self.segments[place.segment_number][POSTINGS]
        end = place.first_posting + place.postings
        rows, tf = map(to_numpy, stored.slice(place.first_posting, end, ["row", "tf"]).columns)
        firsts = np.flatnonzero(run_starts(rows))
        return rows[firsts], np.add.reduceat(tf, firsts)

    def occurrences(self, place: PostingList) -> Array:
        """Row, field and position of each occurrence, packed so that they ascend."""
        segment = self.segments[place.segment_number]
        postings = segment[POSTINGS].slice(
            place.first_posting, place.first_posting + place.postings
        )
        rows, fields, tf = map(to_numpy, postings.columns)
        end = place.first_position + int(tf.sum())
        positions = to_numpy(segment[POSITIONS].slice(place.first_position, end)[0])
        texts = rows.astype(np.int64) << ROW_SHIFT | fields.astype(np.int64) << _FIELD_SHIFT
        return np.repeat(texts, tf) | positions

    def _rows_of(self, segment_number: int) -> tuple[Array, Array]:
        """Whether each row of a segment is live, and its length."""
        segment = self.segments[segment_number]
        return segment.live(), segment[LENGTHS].array("length")
