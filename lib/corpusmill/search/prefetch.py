"""On object storage a query costs its rounds of requests, so it asks for all that it can at once.

The steps here only fill the caches, from which ranking then reads one thing after another.
"""

from collections.abc import Iterable
from functools import partial

from corpusmill.index.reader import IndexReader
from corpusmill.index.search_keys import accent_key
from corpusmill.search.clauses import Clause, terms_of
from corpusmill.search.query import QueryParser
from corpusmill.store.concurrency import at_once, read_each
from corpusmill.store.row_group_cache import LAST_CHARACTER
from corpusmill.text.words import words

_MOST_WORDS = 64


def look_up_words(parser: QueryParser, query: str) -> None:
    """Look up a query's terms: one round opens the files, and the next finds the terms in them."""
    index, storage = parser.index, parser.index.storage
    if storage.is_local:
        return
    typed = list(dict.fromkeys(words(query, index.analyzer.text)))[:_MOST_WORDS]
    terms = {term for analyzer in parser.analyzers for term in analyzer.term_list(typed)}
    files = list(index.units.files_for(terms))
    # The parser asks for accented forms, and for the df of a word that may be a stop word.
    keys = [accent_key(spelling)[0] for spelling, _ in terms]
    stop_words = [spelling for spelling, stop in terms if stop]
    for stored, sought in ((index.keys, keys), (index.idf, stop_words)):
        holding = {
            file for key in sought for file in stored.files_between((key,), (key + LAST_CHARACTER,))
        }
        files += [(stored, file) for file in holding]
    at_once(storage, [partial(stored.footer, file) for stored, file in files])
    lookups = [partial(index.term_infos.__getitem__, term) for term in terms]
    at_once(storage, [*lookups, *(partial(_look_up_forms, parser, word) for word in typed)])


def _look_up_forms(parser: QueryParser, word: str) -> None:
    index = parser.index
    read_each(index.storage, index.term_infos.__getitem__, terms_of([parser.clauses[word,]]))


def fetch_postings(index: IndexReader, clauses: Iterable[Clause], most: int) -> None:
    """Fetch the lists of at most `most` postings.

    Of a longer one, only some blocks may be needed.
    """
    if index.storage.is_local:
        return
    lists = read_each(index.storage, index.term_infos.__getitem__, terms_of(clauses))
    short = [info for infos in lists if sum(i.postings for i in infos) <= most for info in infos]
    read_each(index.storage, index.units.posting_chunks, short)
