"""Reading the index of a snapshot."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, contiguous, offsets_of, to_arrow, to_numpy
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import BODY, DICTIONARY, DOCUMENTS, DROPPED, TOKENS
from corpusmill.errors import InputError
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.document_languages import is_among, language_name, language_numbers
from corpusmill.index.postings import (
    FIELD_BITS,
    NO_POSTINGS,
    ROW_MASK,
    SEGMENT_SHIFT,
    Postings,
    TermInfo,
)
from corpusmill.index.search_keys import accent_key, word_of
from corpusmill.index.synonyms import Term
from corpusmill.index.tables import (
    DIRECTORY,
    IDF,
    LENGTHS,
    POSITIONS,
    POSTING_BLOCKS,
    POSTINGS,
    SEARCH_KEYS,
    TERMS,
)
from corpusmill.store.records import Json
from corpusmill.store.row_group_cache import RowGroupCache
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.words import well_formed

FIELD_SHIFT = 32
ROW_SHIFT = FIELD_SHIFT + FIELD_BITS
_RECENT_LOOKUPS = 64


class TermStats(NamedTuple):
    df: int = 0
    cf: int = 0
    idf: float | None = None


class TokenSpans(NamedTuple):
    """Where the rows of a segment lie in `tokens`. A body comes before the other fields."""

    starts: Array
    """The end of the last row follows them."""
    body_ends: Array


class IndexReader:
    """The index that `stage` was built from: the idf stage, or a later one that may be behind."""

    def __init__(self, snapshot: Snapshot, cache: RowGroupCache, stage: str) -> None:
        earlier = [name for name in ("idf", "index", "tokenize", "ingest") if name != stage]
        tables = kept_tables(snapshot, stage, *earlier)
        stats = snapshot.manifest("idf", stage).output.stats
        self.cache, self.tables = cache, tables
        self.analyzer = Analyzer.of(snapshot, stage)
        self.documents: int = stats["documents"]
        self.languages: dict[str, int] = stats.get("languages", {})
        """The live documents in each, if the analysis goes by language."""
        zones = snapshot.manifest("index", stage).cache_key["zones"]
        self.fields: list[str] = ["body", "title", *zones]
        self.field_totals: list[int] = stats["field_lengths"] or [0] * len(self.fields)
        self.field_catalog: list[Json] = snapshot.manifest("ingest", stage).output.stats["fields"]
        self.segments: list[Segment] = segments_with(tables, LENGTHS)
        numbers = {segment.name: number for number, segment in enumerate(self.segments)}
        self._numbers = [numbers.get(name) for name in stats["segments"]]
        self._starts = np.arange(len(self.segments) + 1) << SEGMENT_SHIFT
        self._all_live, self._partly_live = set[int](), set[int]()
        self._directory, self.idf, self._keys = tables[DIRECTORY], tables[IDF], tables[SEARCH_KEYS]
        # A query asks these several times in a row.
        self.accented_words = lru_cache(_RECENT_LOOKUPS)(self._accented_words)
        self.term_infos = lru_cache(_RECENT_LOOKUPS)(self._term_infos)
        self._postings = [segment[POSTINGS] for segment in self.segments]
        self._positions = lru_cache(None)(lambda number: self.segments[number][POSITIONS])
        self._documents = [segment[DOCUMENTS] for segment in self.segments]

    @property
    def size_bytes(self) -> int:
        """The size of the index with positions, and without the stored text."""
        parts = (TERMS, POSTINGS, POSITIONS, POSTING_BLOCKS, LENGTHS, DIRECTORY, IDF, SEARCH_KEYS)
        return sum(file.size_bytes for table in parts for file in self.tables[table].files)

    def term_stats(self, term: Term) -> TermStats:
        for stop, *stats in self.cache.lookup(self.idf, term[0]):
            if stop == term[1]:
                return TermStats(*stats)
        return TermStats()

    def _accented_words(self, plain_term: str) -> dict[str, int]:
        """The words that have this term when typed without their accents, each with its df."""
        keys = self.cache.starting_with(self._keys, accent_key(plain_term)[0])
        return {word_of(key): df for key, _, df, *_ in keys}

    def _term_infos(self, term: Term) -> list[TermInfo]:
        """Where the term's postings lie in each segment that has any."""
        # The base layer may list segments that compaction has since replaced.
        rows = self.cache.lookup(self._directory, term[0])
        return sorted(
            TermInfo(number, first_posting, postings, first_position)
            for stop, listed, first_posting, postings, first_position in rows
            if stop == term[1] and (number := self._numbers[listed]) is not None
        )

    def postings_of(self, term: Term) -> Postings:
        infos = self.term_infos(term)
        return self.postings(infos) if infos else NO_POSTINGS

    def postings(self, infos: Iterable[TermInfo]) -> Postings:
        chunks, starts = [], []
        for info in infos:
            live = self._live(info.segment)
            for chunk in self.posting_chunks(info):
                chunks.append(chunk if live is None else Postings(*chunk).take(live[chunk[0]]))
                starts.append(info.segment << SEGMENT_SHIFT)
        rows, fields, tf = Postings.concat(chunks)
        documents = np.array(starts, np.int64).repeat([len(chunk[0]) for chunk in chunks])
        documents += rows
        return Postings(documents, fields, tf)

    def posting_chunks(self, info: TermInfo) -> list[list[Array]]:
        """Row, field and tf as they are stored, a row group at a time."""
        segment, first, count, _ = info
        return self.cache.numbers(self._postings[segment], first, first + count)

    def position_group(self, segment: int, row: int) -> Array:
        """The row group of a segment's `positions` that holds this row."""
        return self.cache.numeric_group(self._positions(segment), row // POSITIONS.group_rows)[0]

    def occurrences(self, info: TermInfo) -> Array:
        """Row, field and position of each occurrence in a live row, packed so that they ascend."""
        rows, fields, tf = Postings.concat(self.posting_chunks(info))
        span = info.first_position, info.first_position + int(tf.sum())
        positions = self.cache.numbers(self._positions(info.segment), *span)
        texts = rows.astype(np.int64) << ROW_SHIFT | fields.astype(np.int64) << FIELD_SHIFT
        packed = np.repeat(texts, tf) | np.concatenate([chunk for (chunk,) in positions])
        live = self._live(info.segment)
        return packed if live is None else packed[np.repeat(live[rows], tf)]

    def per_document(self, load: Callable[[Segment], Array], documents: Array) -> Array:
        """The values at one or more sorted documents. `load` gives those of a whole segment."""
        cuts, rows = documents.searchsorted(self._starts), documents & ROW_MASK
        ends = cuts.tolist()
        chunks = []
        for number in (cuts[1:] != cuts[:-1]).nonzero()[0].tolist():
            segment = self.segments[number]
            values = self.cache.keep((load, segment.name), load, segment)
            chunks.append(values.take(rows[ends[number] : ends[number + 1]], 0))
        return np.concatenate(chunks)

    def is_live(self, documents: Array) -> Array:
        return self.per_document(Segment.live, documents) if len(documents) else documents > 0

    def is_in_languages(self, documents: Array, languages: tuple[str, ...]) -> Array:
        if not len(documents):
            return documents > 0
        return is_among(languages)[self.per_document(language_numbers, documents)]

    def analyzed_as(self, document: int) -> str:
        """The language whose rules made its terms. Empty if the index has one analysis for all."""
        if not self.languages:
            return ""
        return language_name(int(self.per_document(language_numbers, np.array([document]))[0]))

    def live_documents(self) -> Iterator[Array]:
        for segment, start in zip(self.segments, self._starts, strict=False):
            yield np.flatnonzero(segment.live()) + start

    def live_ids(self) -> Iterator[pa.Array]:
        return map(live_ids, self.segments)

    def stored_fields(self, names: tuple[str, ...], documents: Iterable[int]) -> list[list[str]]:
        """Short string columns of each document, through the cache."""
        stored, texts = self._documents, self.cache.texts
        return [texts(stored[d >> SEGMENT_SHIFT], names, d & ROW_MASK) for d in documents]

    def texts(self, documents: list[int], name: str = "text") -> list[str]:
        """One column of each document, read directly since it is too large to cache."""
        found: dict[int, str] = {}
        for number in {document >> SEGMENT_SHIFT for document in documents}:
            here = [document for document in documents if document >> SEGMENT_SHIFT == number]
            values = self._documents[number].values(name, np.array(here) & ROW_MASK)
            found.update(zip(here, values, strict=True))
        return [found[document] or "" for document in documents]

    def find(self, id: str) -> int:
        """The live document with this id. It reads the ids of every segment up to that one."""
        for documents, ids in zip(self.live_documents(), self.live_ids(), strict=True):
            if (at := ids.index(well_formed(id)).as_py()) >= 0:
                return int(documents[at])
        which = "kept document" if self.tables.if_any(DROPPED).rows else "document"
        raise InputError(f"{self.tables.storage.location} has no {which} with the id {id!r}")

    def terms_of(self, document: int) -> Counter[Term]:
        """From its stored tokens, in all fields."""
        segment, row = self.segments[document >> SEGMENT_SHIFT], document & ROW_MASK
        start, end = self.token_spans(segment).starts[row : row + 2].tolist()
        terms = Counter[Term]()
        if start < end:
            codes, counts = np.unique(self.tokens(segment, start, end), return_counts=True)
            dictionary = self.cache.keep((_words_of, segment.name), _words_of, segment)
            words = dictionary.take(to_arrow(codes)).to_pylist()
            analyzer = self.analyzer.in_language(self.analyzed_as(document))
            for term, count in zip(analyzer.term_list(words), counts.tolist(), strict=True):
                terms[term] = terms.get(term, 0) + count
        return terms

    def token_spans(self, segment: Segment) -> TokenSpans:
        return self.cache.keep((_token_spans, segment.name), _token_spans, segment)

    def tokens(self, segment: Segment, start: int, end: int) -> Array:
        chunks = self.cache.numbers(segment[TOKENS], start, end)
        return np.concatenate([codes for (codes,) in chunks])

    def _live(self, number: int) -> Array | None:
        """Whether each row of a segment is live, or None if all are known to be."""
        if number in self._all_live:
            return None
        segment = self.segments[number]
        live = self.cache.keep((Segment.live, segment.name), Segment.live, segment)
        if number not in self._partly_live:
            (self._all_live if live.all() else self._partly_live).add(number)
        return live


def live_ids(segment: Segment) -> pa.Array:
    return contiguous(segment[DOCUMENTS].read(["id"])["id"].filter(to_arrow(segment.live())))


def _token_spans(segment: Segment) -> TokenSpans:
    row, field, length = segment.sentences()
    rows = segment[DOCUMENTS].rows
    starts = offsets_of(np.bincount(row, length, rows).astype(np.int64))
    bodies = np.bincount(row, length * (field == BODY), rows).astype(np.int64)
    return TokenSpans(starts, starts[:-1] + bodies)


def _words_of(segment: Segment) -> pa.Array:
    return contiguous(segment[DICTIONARY].read(["word"])[0])


def lengths_of(segment: Segment) -> Array:
    return segment[LENGTHS].array("length")


def max_tf_of(segment: Segment) -> Array:
    return segment[LENGTHS].array("max_tf")


def field_lengths_of(segment: Segment) -> Array:
    lists = contiguous(segment[LENGTHS].read(["field_lengths"])[0])
    return to_numpy(lists.values).reshape(len(lists), -1)
