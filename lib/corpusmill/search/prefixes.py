"""The terms that a prefix stands for: those that start so, and those of the words that do."""

from collections.abc import Iterator

import pyarrow as pa

from corpusmill.corpus.tables import DICTIONARY
from corpusmill.index.search_keys import KEY_MARK, word_of
from corpusmill.index.spelling import typed_plainly, without_accents
from corpusmill.index.tables import IDF, SEARCH_KEYS
from corpusmill.index.terms import Term
from corpusmill.search.clauses import Clause
from corpusmill.search.external_fields import Anchors
from corpusmill.search.query import QueryParser
from corpusmill.search.readings import narrowing
from corpusmill.store.reader import StoredTable
from corpusmill.store.row_group_cache import LAST_CHARACTER


def expand_prefix(
    parser: QueryParser, prefix: str, anchors: Anchors | None, most: int
) -> list[Clause] | None:
    """Make a clause for each term, in the languages where a word with the prefix has it.

    Return None if there are more than `most`.
    """
    languages: dict[Term, set[str]] = {}
    for terms, searched in _terms(parser, prefix, anchors):
        for term in terms:
            languages.setdefault(term, set()).update(searched)
        if len(languages) > most:
            return None
    return [
        Clause.of_term(term, narrowing(parser.index, list(languages[term])))
        for term in sorted(languages)
    ]


def _terms(
    parser: QueryParser, prefix: str, anchors: Anchors | None
) -> Iterator[tuple[list[Term], list[str]]]:
    """Yield batches of terms, each with its languages. A stem may be shorter than the prefix."""
    index, analyzers = parser.index, parser.analyzers
    if not analyzers:
        return
    of_terms = without_accents([prefix])[0] if index.analyzer.index.fold_accents else prefix
    for stored in [index.tables[IDF], *([anchors.stored] if anchors else [])]:
        for rows in _starting_with(stored, of_terms):
            columns = (column.to_pylist() for column in rows.columns)
            yield list(zip(*columns, strict=True)), parser.searched
    for words in _words(parser, prefix, with_itself=anchors is not None):
        for analyzer, own in analyzers.items():
            terms = analyzer.term_list(words)
            # Most of a word's stems in other languages are in no document.
            yield [t for t in set(terms) if anchors or index.term_stats(t).df], own


def _words(parser: QueryParser, prefix: str, with_itself: bool) -> Iterator[list[str]]:
    if with_itself:  # of anchor text, only the terms are kept
        yield [prefix]
    for _, segment in parser.index.segments:
        for rows in _starting_with(segment[DICTIONARY], prefix):
            yield rows["word"].to_pylist()
    for rows in _starting_with(parser.index.tables[SEARCH_KEYS], KEY_MARK + prefix):
        accented = list(map(word_of, rows["term"].to_pylist()))
        plain = zip(accented, typed_plainly(accented), strict=True)
        yield [word for word, bare in plain if bare.startswith(prefix)]


def _starting_with(stored: StoredTable, prefix: str) -> Iterator[pa.Table]:
    return stored.scan((prefix,), (prefix + LAST_CHARACTER,), stored.table.key)
