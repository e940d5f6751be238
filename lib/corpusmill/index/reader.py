"""Reading the index of a snapshot."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, contiguous, offsets_of, to_arrow
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import BODY, DICTIONARY, DOCUMENTS, DROPPED, LIVE, TOKENS
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.document_languages import is_among, language_name, numbers_from_documents
from corpusmill.index.postings import (
    FIELD_BITS,
    NO_POSTINGS,
    UNIT_SHIFT,
    Postings,
    TermInfo,
)
from corpusmill.index.search_keys import accent_key, word_of
from corpusmill.index.spelling import typed_plainly
from corpusmill.index.tables import IDF, SEARCH_KEYS, UNIT_TABLES
from corpusmill.index.terms import Term
from corpusmill.index.units.reader import UnitReader
from corpusmill.index.units.segment_map import SegmentMap
from corpusmill.store.concurrency import at_once, read_each
from corpusmill.store.memo import Memo
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.row_group_cache import RowGroupCache
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.words import well_formed

INDEX_STAGES = ("idf", "index", "tokenize", "ingest")
FIELD_SHIFT = 32
ROW_SHIFT = FIELD_SHIFT + FIELD_BITS
_LOOKUPS_KEPT = 1 << 15


class TermStats(NamedTuple):
    df: int = 0
    cf: int = 0
    idf: float | None = None


class AccentedWord(NamedTuple):
    spelling: str
    unaccented: str
    df: int


class TokenSpans(NamedTuple):
    """Where the rows of a segment lie in `tokens`. A body comes before the other fields."""

    starts: Array
    """The end of the last row follows them."""
    body_ends: Array


class IndexReader:
    """The index that `stage` was built from: the idf stage, or a later one that may be behind."""

    def __init__(self, snapshot: Snapshot, cache: RowGroupCache, stage: str) -> None:
        earlier = [name for name in INDEX_STAGES if name != stage]
        tables = kept_tables(snapshot, stage, *earlier)
        stats = snapshot.manifest("idf", stage).output.stats
        self.cache, self.tables, self.storage = cache, tables, tables.storage
        self.analyzer = Analyzer.of(snapshot, stage)
        self.documents: int = stats["documents"]
        self.languages: dict[str, int] = stats.get("languages", {})
        """The live documents in each, if the analysis goes by language."""
        zones = snapshot.manifest("index", stage).cache_key["zones"]
        self.fields: list[str] = ["body", "title", *zones]
        self.field_totals: list[int] = stats["field_lengths"] or [0] * len(self.fields)
        self.field_catalog: list[Json] = snapshot.manifest("ingest", stage).output.stats["fields"]
        self.units = UnitReader(tables, cache)
        if self.documents and not self.units.rows:  # a migration met a damaged file
            root = self.storage.location
            raise CorpusmillError(f"{root} has no search units. {self.storage.how_to_mend()}")
        self.segments = SegmentMap(self.units, tables, cache)
        self.idf, self.keys = tables[IDF], tables[SEARCH_KEYS]
        self._has_later_blocks = tables.mask is not None and tables.mask.needs(LIVE) is not None
        self.term_infos = Memo(self.units.term_infos, _LOOKUPS_KEPT)
        """Where a term's postings lie in each unit that has any."""
        self.accented_words = Memo(self._accented_words, _LOOKUPS_KEPT)
        """The words that have a term when they are typed without their accents."""

    @property
    def size_bytes(self) -> int:
        """The size of all that ranking reads, with positions, and without the stored text."""
        parts = (*UNIT_TABLES, IDF, SEARCH_KEYS)
        return sum(file.size_bytes for table in parts for file in self.tables[table].files)

    def term_stats(self, term: Term) -> TermStats:
        for stop, *stats in self.cache.lookup(self.idf, term[0]):
            if stop == term[1]:
                return TermStats(*stats)
        return TermStats()

    def _accented_words(self, unaccented_terms: list[str]) -> list[Sequence[AccentedWord]]:
        prefixes = [accent_key(term)[0] for term in unaccented_terms]
        keys = self.cache.starting_with(self.keys, sorted(prefixes))
        spellings = [word_of(key) for rows in keys.values() for key, *_ in rows]
        spelt = zip(spellings, typed_plainly(spellings) if spellings else (), strict=True)
        found = {
            prefix: [AccentedWord(*next(spelt), df) for _, _, df, *_ in rows]
            for prefix, rows in keys.items()
        }
        return [found.get(prefix, ()) for prefix in prefixes]

    def postings_of(self, term: Term) -> Postings:
        infos = self.term_infos[term]
        return self.postings(infos) if infos else NO_POSTINGS

    def postings(self, infos: Sequence[TermInfo]) -> Postings:
        """Read the postings of live documents.

        The runs must come in the order of their documents.
        """
        chunks, starts = [], []
        for info, own in zip(
            infos, read_each(self.storage, self.units.posting_chunks, infos), strict=True
        ):
            chunks += own
            starts += [info.unit << UNIT_SHIFT] * len(own)
        rows, fields, tf = Postings.concat(chunks)
        documents = rows.astype(np.int64)
        if starts and starts[-1]:
            documents += np.array(starts).repeat([len(chunk[0]) for chunk in chunks])
        postings = Postings(documents, fields, tf)
        if self.units.hides_any or self._has_later_blocks:
            live = self.is_live(documents)
            return postings if live.all() else postings.take(live.nonzero()[0])
        return postings

    def is_live(self, documents: Array) -> Array:
        """Tell whether each of some sorted documents is live."""
        live = self.units.are_shown(documents)
        if self._has_later_blocks and live.any():
            live[live] = self.segments.values(Segment.live, documents[live])
        return live

    def language_numbers(self, documents: Array) -> Array:
        """Read the languages of one or more sorted documents.

        Units have them only if the analysis goes by them.
        """
        if self.languages:
            return self.units.column("language", documents)
        return self.segments.values(numbers_from_documents, documents)

    def is_in_languages(self, documents: Array, languages: tuple[str, ...]) -> Array:
        if not len(documents):
            return np.zeros(0, bool)
        return is_among(languages)[self.language_numbers(documents)]

    def analyzed_as(self, document: int) -> str:
        """Name the language whose rules made a document's terms. With one analysis it is empty."""
        if not self.languages:
            return ""
        return language_name(int(self.language_numbers(np.array([document]))[0]))

    def live_documents(self) -> Iterator[Array]:
        return (np.flatnonzero(segment.live()) + first for first, segment in self.segments)

    def live_ids(self) -> Iterator[pa.Array]:
        return (live_ids(segment) for _, segment in self.segments)

    def stored_fields(self, names: tuple[str, ...], documents: list[int]) -> list[list[str]]:
        """Read short string columns of each document, through the cache."""
        places, texts = self.segments.stored(documents), self.cache.texts
        if not self.storage.is_local:
            groups = {
                (each.files[0].path, row // DOCUMENTS.group_rows): (each, row)
                for each, row in places
            }
            at_once(
                self.storage, [partial(texts, each, names, row) for each, row in groups.values()]
            )
        return [texts(stored, names, row) for stored, row in places]

    def ids(self, documents: Array) -> pa.Array:
        """Read the ids of many sorted documents. Each row group is read once, and not cached."""

        def read(item: tuple[int, Segment, Array]) -> pa.Array:
            _, segment, rows = item
            stored = segment[DOCUMENTS].unmasked()
            groups, places = np.unique(rows // DOCUMENTS.group_rows, return_inverse=True)
            ids = stored.groups(stored.files[0], groups.tolist(), ["id"])[0]
            places = places * DOCUMENTS.group_rows + rows % DOCUMENTS.group_rows
            return contiguous(ids.take(to_arrow(places)))

        chunks = read_each(self.storage, read, self.segments.split(documents))
        return contiguous(pa.chunked_array(chunks, pa.string()))

    def texts(self, documents: list[int], name: str = "text") -> list[str]:
        """Read one column of each document directly, since it is too large to cache."""
        rows_of: dict[StoredTable, dict[int, int]] = {}
        for document, (stored, row) in zip(documents, self.segments.stored(documents), strict=True):
            rows_of.setdefault(stored, {})[document] = row
        reads = [
            partial(each.values, name, np.array([*rows.values()])) for each, rows in rows_of.items()
        ]
        found: dict[int, str] = {}
        for rows, values in zip(rows_of.values(), at_once(self.storage, reads), strict=True):
            found.update(zip(rows, values, strict=True))
        return [found[document] or "" for document in documents]

    def find(self, id: str) -> int:
        """Find the live document with this id. It reads the ids of all segments up to its own."""
        for documents, ids in zip(self.live_documents(), self.live_ids(), strict=True):
            if (at := ids.index(well_formed(id)).as_py()) >= 0:
                return int(documents[at])
        which = "kept document" if self.tables.if_any(DROPPED).rows else "document"
        raise InputError(f"{self.tables.storage.location} has no {which} with the id {id!r}")

    def terms_of(self, document: int) -> Counter[Term]:
        """Count a document's terms in all fields, from its stored tokens."""
        ((segment, row),) = self.segments.locate([document])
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
