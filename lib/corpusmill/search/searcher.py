"""An open index, and the rankings that can be asked of it."""

from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from corpusmill.errors import InputError
from corpusmill.index.reader import IndexReader
from corpusmill.search.anchors import ANCHOR, Anchors
from corpusmill.search.clauses import Languages
from corpusmill.search.prior import PagerankPrior
from corpusmill.search.query import QueryParser
from corpusmill.search.ranking import Ranking
from corpusmill.search.ranking_models import SIMILARITIES
from corpusmill.search.settings import PRIORS, Fields, SearchSettings, field_weights, language_codes
from corpusmill.setting import size_bytes
from corpusmill.store.records import Json
from corpusmill.store.row_group_cache import RowGroupCache
from corpusmill.store.snapshot import Snapshot

if TYPE_CHECKING:
    from corpusmill.search.dense import Dense, Hybrid

MODELS = (*SIMILARITIES, "dense", "hybrid")


class Searcher:
    def __init__(self, snapshot: Snapshot, settings: SearchSettings) -> None:
        self._snapshot, self._settings = snapshot, settings
        self.index = self._open("idf")
        self._default_weights = tuple(field_weights(",".join(settings.fields)).items())
        self._default_languages = language_codes(",".join(settings.languages))
        self._parser = lru_cache(maxsize=32)(QueryParser)
        self._dense = lru_cache(maxsize=32)(self._new_dense)
        self._ranking = lru_cache(maxsize=32)(self._new_ranking)

    def _open(self, stage: str) -> IndexReader:
        return IndexReader(self._snapshot, RowGroupCache(size_bytes(self._settings.cache)), stage)

    @cached_property
    def _normed(self) -> IndexReader:
        """Norms fit only the index that they were made from."""
        self._snapshot.warn_if_behind("norms")
        return self._open("norms")

    @cached_property
    def _embedded(self) -> IndexReader:
        """Embeddings fit only the index of their own documents."""
        self._snapshot.warn_if_behind("embed")
        return self._open("embed")

    @property
    def dense(self) -> "Dense":
        return self._dense(())

    def _new_dense(self, languages: Languages) -> "Dense":
        from corpusmill.search.dense import Dense

        parser = self._parser(self._embedded, languages)
        newer = self.index if "embed" in self._snapshot.behind else None
        return Dense(parser, self._snapshot.manifest("embed").cache_key["encoder"], newer)

    def ranker(
        self, model: str, prior: str | None, fields: Fields | None, language: str | None = None
    ) -> "Ranking | Dense | Hybrid":
        """Open a model of any kind. In `hybrid`, the prior and the fields are those of BM25."""
        if model == "dense":
            if prior or fields:
                raise InputError("a prior and fields do not apply to dense. They do to hybrid.")
            return self._dense(self._languages(language))
        if model == "hybrid":
            from corpusmill.search.dense import Hybrid

            self._snapshot.require_current("embed", "hybrid search")
            bm25 = self.ranking("bm25", prior, fields, language)
            return Hybrid(bm25, self._dense(self._languages(language)))
        return self.ranking(model, prior, fields, language)

    def ranking(
        self,
        model: str = "bm25",
        prior: str | None = None,
        fields: Fields | None = None,
        language: str | None = None,
    ) -> Ranking:
        try:
            weights = tuple(field_weights(fields).items()) if fields else self._default_weights
        except ValueError as error:
            raise InputError(str(error)) from None
        return self._ranking(model, prior, weights, self._languages(language))

    def _languages(self, language: str | None) -> Languages:
        return language_codes(language) if language else self._default_languages

    def related(self, id: str, k: int) -> list[Json]:
        """Whole documents are compared, whatever fields a search would weigh."""
        return self._ranking("cosine", None, (), ()).more_like_this(id, k)

    def _new_ranking(
        self,
        model: str,
        prior: str | None,
        given: tuple[tuple[str, float], ...],
        languages: Languages,
    ) -> Ranking:
        if model not in SIMILARITIES:
            raise InputError(f"there is no model {model!r}. Choose from: {', '.join(MODELS)}")
        if prior not in (None, *PRIORS):
            raise InputError(f"there is no prior {prior!r}. Choose from: {', '.join(PRIORS)}")
        model_class = SIMILARITIES[model]
        index = self._normed if model_class.needs_norms else self.index
        names = [name.lower() for name in index.fields]
        weights = dict(given) or dict.fromkeys(names, 1.0)
        if unknown := weights.keys() - {*names, ANCHOR}:
            raise InputError(
                f"there is no field {min(unknown)!r}. Choose from: {', '.join([*names, ANCHOR])}. "
                "To index another, build with input.fields."
            )
        anchors = cache(partial(Anchors, self._snapshot, index))
        anchored = ANCHOR not in names and weights.get(ANCHOR, 0) > 0
        searched = [*names, ANCHOR] if anchored else names
        by_field = np.array([weights.get(name, 0.0) for name in searched])
        similarity = model_class(self._settings, index, by_field, anchors() if anchored else None)
        weight = self._settings.prior_weight
        pagerank = PagerankPrior(self._snapshot, index, weight) if prior else None
        return Ranking(similarity, self._parser(index, languages), pagerank, anchors)
