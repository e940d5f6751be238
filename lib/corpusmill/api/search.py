"""Ranked and Boolean search, counts of phrases, and related documents."""

from collections.abc import Iterable, Mapping
from typing import Any

from corpusmill.api.arguments import host_limit, positive
from corpusmill.api.graph import local_hits
from corpusmill.api.root import Queries
from corpusmill.errors import InputError
from corpusmill.graph.settings import CitationSettings
from corpusmill.search.searcher import RankingOptions
from corpusmill.search.settings import names_in

RELATIONS = ("cosine", "dense", "hits", "cocitation", "coupling")


class SearchQueries(Queries):
    def search(
        self,
        query: str,
        k: int | None = 10,
        *,
        model: str = "bm25",
        fields: str | Mapping[str, float] | None = None,
        prior: str | None = None,
        rm3: bool = False,
        language: str | None = None,
        where: str | None = None,
        per_host: int | None = None,
        boolean: bool = False,
        columns: str | Iterable[str] = (),
        snippets: bool = False,
        explain: bool = False,
    ) -> list[dict[str, Any]]:
        """Id, score, title and URL of the best k documents, or of all that match if k is None.

        `language` narrows the search to documents in one language, or in several: `"de,fr"`.
        `where` narrows it by a SQL condition on their fields, and `per_host` to so many of each
        host. `columns` names stored fields that each hit carries in `fields`.
        """
        options = RankingOptions(model, prior, fields, language, rm3, where)
        return self._root.searcher.ranker(options).results(
            query,
            None if k is None else positive(k),
            boolean=boolean,
            per_host=host_limit(per_host),
            columns=names_in(columns) if isinstance(columns, str) else list(columns or ()),
            snippets=snippets,
            explain=explain,
        )

    def match(
        self,
        query: str,
        *,
        fields: str | Mapping[str, float] | None = None,
        language: str | None = None,
        where: str | None = None,
    ) -> list[str]:
        """The sorted ids of the documents that satisfy a Boolean query."""
        ranking = self._root.searcher.ranking(
            RankingOptions(fields=fields, language=language, where=where)
        )
        documents = ranking.matching(query).documents().tolist()
        return sorted(id for (id,) in ranking.index.stored_fields(("id",), documents))

    def count(
        self,
        query: str,
        *,
        fields: str | Mapping[str, float] | None = None,
        language: str | None = None,
        where: str | None = None,
    ) -> int:
        """The number of documents that satisfy a Boolean query."""
        options = RankingOptions(fields=fields, language=language, where=where)
        return self._root.searcher.ranking(options).matching(query).count()

    def count_phrase(self, phrase: str, *, places: int | None = None) -> dict[str, Any]:
        """The exact `count` of a word sequence in the bodies, and the `documents` that hold it.

        `places` adds the id, word position and context of so many matches, in the order of ids.
        """
        from corpusmill.search.phrase_count import count_phrase  # a search starts faster without

        places = None if places is None else positive(places, "places")
        return count_phrase(self._root.searcher.index, phrase, places)

    def related(self, id: str, k: int = 10, *, by: str = "cosine") -> list[dict[str, Any]]:
        """Id and score of the k documents or nodes that are most like this one."""
        if by not in RELATIONS:
            raise InputError(f"cannot relate by {by!r}. Choose from: {', '.join(RELATIONS)}")
        if by == "cosine":
            return self._root.searcher.related(id, positive(k))
        if by == "dense":
            return self._root.searcher.dense.more_like_this(id, positive(k))
        if by == "hits":
            return local_hits(self._root).similar(id)[: positive(k)]
        from corpusmill.graph.citations import related

        max_degree = self._root.settings[CitationSettings].max_degree
        return related(local_hits(self._root).graph, id, by, positive(k), max_degree)
