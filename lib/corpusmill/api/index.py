"""Terms, their statistics, and the index in the formats of other tools."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from corpusmill.api.arguments import Location, positive
from corpusmill.api.root import OpenRoot, Queries
from corpusmill.errors import InputError
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.settings import IndexSettings
from corpusmill.index.usual_term import usual_term
from corpusmill.index.weighting import Weighting
from corpusmill.index.word_lists import configured_word_lists
from corpusmill.io.exports import ExportFormat, write_export
from corpusmill.pipeline.settings import Settings, read_config
from corpusmill.search.settings import SearchSettings, language_codes
from corpusmill.store.records import Json
from corpusmill.text.settings import TextSettings
from corpusmill.text.vocabulary import one_word
from corpusmill.text.words import words

if TYPE_CHECKING:
    from corpusmill.index.live_index import LiveIndex


def analyze(
    text: str,
    *,
    language: str | None = None,
    root: Location | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """What each step of analysis makes of a text: as in a root's index, or under given settings.

    The text's language is detected, unless it is given.
    """
    from corpusmill.index.explain import explain  # it loads the compiled tokenizer

    code = _one_language(language)
    if root is not None:
        if config or settings:
            raise InputError("a root's analysis is fixed: give either the root or settings")
        return explain(OpenRoot(root).searcher.index.analyzer, text, code)
    chosen = Settings().changed(read_config(config, settings)).changed(settings or {})
    lists = configured_word_lists(chosen)
    analyzer = Analyzer.with_lists(chosen[TextSettings], chosen[IndexSettings], lists)
    return explain(analyzer, text, code)


def _one_language(language: str | None) -> str | None:
    codes = language_codes(language or "")
    if len(codes) > 1:
        raise InputError(f"expected one language, but {language!r} names {len(codes)}")
    return codes[0] if codes else None


class IndexQueries(Queries):
    def term(self, word: str, *, language: str | None = None) -> dict[str, Any]:
        """The word's index term with its df, cf and idf, which count the term in every language.

        It is the term in `language`, or else in the one where most documents have the word.
        """
        index = self._root.searcher.index
        token = one_word(word, words(word, index.analyzer.text))
        code = _one_language(language)
        term = index.analyzer.in_language(code).term_of(token) if code else usual_term(index, token)
        return {"term": term[0], **index.term_stats(term)._asdict()}

    def top_terms(self, by: str = "df", k: int = 10) -> dict[str, Any]:
        """The k `terms` with the largest df, cf, idf or information.

        By information, `mutual_information` is I(D;T) in nats; otherwise it is None.
        """
        from corpusmill.index.live_index import LiveIndex
        from corpusmill.index.term_stats import top_terms

        return top_terms(LiveIndex(self._root.snapshot("idf")), by, positive(k))

    def keywords(self, id: str, k: int = 10) -> list[dict[str, Any]]:
        """The k terms of a document with the largest tf x idf."""
        from corpusmill.index.term_stats import keywords

        return keywords(self._root.searcher.index, id, positive(k))


def export_matrix(root: OpenRoot, location: str, tf: str = "raw", idf: str = "plain") -> Json:
    from corpusmill.index.exports.matrix import matrix_format
    from corpusmill.index.live_index import LiveIndex

    index = LiveIndex(root.snapshot("idf"))
    weighting = Weighting(tf, idf, root.settings[SearchSettings].tf_floor)
    return _written(root, index, matrix_format(index, weighting, location), location)


def export_ciff(root: OpenRoot, location: str) -> Json:
    from corpusmill.index.exports.ciff import ciff_format
    from corpusmill.index.live_index import LiveIndex

    snapshot = root.snapshot("idf")
    index = LiveIndex(snapshot)
    return _written(root, index, ciff_format(index, Analyzer.of(snapshot), location), location)


def _written(root: OpenRoot, index: "LiveIndex", format: ExportFormat, location: str) -> Json:
    size_bytes = write_export(format, location, root.endpoint)
    counts = {"documents": index.documents, "terms": index.terms, "postings": index.postings}
    return counts | {"bytes": size_bytes}
