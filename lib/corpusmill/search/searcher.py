"""An open index, and the rankers that can be asked of it."""

from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING

from corpusmill.errors import InputError
from corpusmill.index.reader import IndexReader
from corpusmill.search.clauses import Languages
from corpusmill.search.external_fields import ANCHOR, Anchors, WebFields
from corpusmill.search.feedback import RM3
from corpusmill.search.hits import Ranker
from corpusmill.search.prior import open_prior
from corpusmill.search.query import QueryParser
from corpusmill.search.ranking import Bonus, Ranking
from corpusmill.search.ranking_models import CLASSIC_MODELS, Similarity
from corpusmill.search.settings import Fields, SearchSettings, field_weights, language_codes
from corpusmill.search.top_k import Accept
from corpusmill.search.web.model import Web, own_prior
from corpusmill.search.web.query_language import QueryLanguage
from corpusmill.setting import size_bytes
from corpusmill.store.records import Json
from corpusmill.store.row_group_cache import RowGroupCache
from corpusmill.store.snapshot import Snapshot

if TYPE_CHECKING:
    from corpusmill.search.dense import Dense

SIMILARITIES: dict[str, type[Similarity]] = CLASSIC_MODELS | {"web": Web}
MODELS = (*SIMILARITIES, "dense", "hybrid")

Weights = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class RankingOptions:
    """The options of `Corpus.search` that choose a ranker."""

    model: str = "bm25"
    prior: str | None = None
    fields: Fields | None = None
    language: str | None = None
    rm3: bool = False
    where: str | None = None

    def __post_init__(self) -> None:
        for name, value in (("prior", self.prior), ("where", self.where)):
            if value is not None and not isinstance(value, str):
                raise InputError(f"{name} must be a string, not {value!r}")


class Searcher:
    def __init__(self, snapshot: Snapshot, settings: SearchSettings) -> None:
        self._snapshot, self._settings = snapshot, settings
        self.index = self._open("idf")
        self._default_weights = tuple(field_weights(",".join(settings.fields)).items())
        self._default_languages = language_codes(",".join(settings.languages))
        # What the index has cached for one of these serves every ranking that shares it.
        self._parser = lru_cache(maxsize=32)(QueryParser)
        self._similarity = lru_cache(maxsize=32)(self._new_similarity)
        self._prior = lru_cache(maxsize=32)(partial(open_prior, snapshot))
        self._where = lru_cache(maxsize=32)(_new_where)
        self._ranking = lru_cache(maxsize=32)(self._new_ranking)

    def _open(self, stage: str) -> IndexReader:
        return IndexReader(self._snapshot, RowGroupCache(size_bytes(self._settings.cache)), stage)

    @cached_property
    def _normed(self) -> IndexReader:
        """The index that the norms were made from, since they fit no other."""
        self._snapshot.warn_if_behind("norms")
        return self._open("norms")

    @cached_property
    def dense(self) -> "Dense":
        """The dense ranker, on the index of the documents that were embedded."""
        from corpusmill.search.dense import Dense, Embeddings

        self._snapshot.warn_if_behind("embed")
        index, encoder = self._open("embed"), self._snapshot.manifest("embed").cache_key["encoder"]
        newer = self.index if "embed" in self._snapshot.behind else None
        return Dense(Embeddings(index, encoder, newer), self._parser(index, ()))

    def ranker(self, options: RankingOptions) -> Ranker:
        """Open a model of any kind. In `hybrid`, prior, fields and RM3 are those of BM25."""
        if options.model == "dense":
            if options.prior or options.fields or options.rm3:
                raise InputError(
                    "a prior, fields and RM3 do not apply to dense. They do to hybrid."
                )
            return self._narrowed_dense(options)
        if options.model == "hybrid":
            from corpusmill.search.dense import Hybrid

            self._snapshot.require_current("embed", "hybrid search")
            bm25 = self.ranking(replace(options, model="bm25"))
            return Hybrid(bm25, self._narrowed_dense(options))
        return self.ranking(options)

    def _narrowed_dense(self, options: RankingOptions) -> "Dense":
        index = self.dense.index
        parser = self._parser(index, self._languages(options.language))
        return replace(self.dense, parser=parser, where=self._where(index, options.where))

    def ranking(self, options: RankingOptions | None = None) -> Ranking:
        """Open a term-based model, by default BM25."""
        options = options or RankingOptions()
        weights, languages = self._default_weights, self._languages(options.language)
        if options.fields:
            try:
                weights = tuple(field_weights(options.fields).items())
            except ValueError as error:
                raise InputError(str(error)) from None
        return self._ranking(
            options.model, options.prior, weights, languages, bool(options.rm3), options.where
        )

    def _languages(self, language: str | None) -> Languages:
        return language_codes(language) if language else self._default_languages

    def related(self, id: str, k: int) -> list[Json]:
        """Find similar documents. They are compared whole, whatever fields a search would weigh."""
        return self._ranking("cosine", None, (), (), False, None).more_like_this(id, k)

    def _new_ranking(
        self,
        model: str,
        prior: str | None,
        weights: Weights,
        languages: Languages,
        rm3: bool,
        where: str | None,
    ) -> Ranking:
        if model not in SIMILARITIES:
            raise InputError(f"there is no model {model!r}. Choose from: {', '.join(MODELS)}")
        settings, similarity = self._settings, self._similarity(model, weights)
        index = similarity.index
        is_web = isinstance(similarity, Web)
        prior = prior or (own_prior(self._snapshot) if is_web else None)
        if settings.prior_weight == 0 or (prior and prior.lower() == "none"):
            prior = None
        ranking = Ranking(
            similarity,
            self._parser(index, languages),
            cache(partial(Anchors, self._snapshot, index)),
            _boolean_scope(index, dict(weights)),
            bonuses=[self._prior_bonus(similarity, prior)] if prior else [],
            feedback=RM3(index, settings, languages) if rm3 else None,
            where=self._where(index, where),
        )
        return _with_parts_of_web(ranking, settings) if is_web else ranking

    def _new_similarity(self, model: str, weights: Weights) -> Similarity:
        index = self._normed if SIMILARITIES[model].needs_norms else self.index
        return SIMILARITIES[model].open(self._settings, self._snapshot, index, dict(weights))

    def _prior_bonus(self, similarity: Similarity, name: str) -> Bonus:
        prior = self._prior(similarity.index, name, self._settings.prior_pivot)
        given = self._settings.prior_weight
        weight = similarity.prior_weight if given is None else given
        return Bonus(f"prior:{prior.name}", prior.saturated, weight, is_fixed=given is not None)


def _with_parts_of_web(ranking: Ranking, settings: SearchSettings) -> Ranking:
    similarity, bonuses = ranking.similarity, list(ranking.bonuses)
    if isinstance(similarity.external, WebFields) and settings.entry_page:
        are_entries = partial(ranking.index.segments.values, similarity.external.entry_pages_of)
        bonuses.append(Bonus("entry page", are_entries, settings.entry_page))
    language = QueryLanguage.if_several(similarity) if settings.same_language else None
    return replace(ranking, bonuses=bonuses, nearness_weight=settings.nearness, language=language)


def _new_where(index: IndexReader, sql: str | None) -> Accept | None:
    if sql is None:
        return None
    from corpusmill.search.expressions import Where  # DuckDB takes time to import

    return Where(index, sql).holds


def _boolean_scope(index: IndexReader, weights: dict[str, float]) -> tuple[int, ...]:
    """Return the numbers of the fields that are named, or else of all that the index has."""
    if not weights:
        return tuple(range(len(index.fields)))
    names = list(dict.fromkeys([*map(str.lower, index.fields), ANCHOR]))
    return tuple(number for number, name in enumerate(names) if weights.get(name, 0) > 0)
