"""An open index, and the rankers that can be asked of it."""

import logging
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corpusmill.errors import InputError
from corpusmill.index.reader import IndexReader
from corpusmill.search import web_model
from corpusmill.search.clauses import Languages
from corpusmill.search.feedback import RM3
from corpusmill.search.hits import Ranker
from corpusmill.search.outer_fields import ANCHOR, WEB_FIELDS, Anchors, OuterFields, WebFields
from corpusmill.search.prior import open_prior
from corpusmill.search.query import QueryParser
from corpusmill.search.query_language import QueryLanguage
from corpusmill.search.ranking import Bonus, Ranking
from corpusmill.search.ranking_models import CLASSIC_MODELS, Similarity
from corpusmill.search.settings import Fields, SearchSettings, field_weights, language_codes
from corpusmill.search.top_k import Accept
from corpusmill.setting import size_bytes
from corpusmill.store.records import Json
from corpusmill.store.row_group_cache import RowGroupCache
from corpusmill.store.snapshot import Snapshot

if TYPE_CHECKING:
    from corpusmill.search.dense import Dense

WEB = "web"
SIMILARITIES: dict[str, type[Similarity]] = CLASSIC_MODELS | {WEB: web_model.Web}
MODELS = (*SIMILARITIES, "dense", "hybrid")

Weights = tuple[tuple[str, float], ...]

log = logging.getLogger("corpusmill")


class RankingOptions(NamedTuple):
    """As `Corpus.search` takes them."""

    model: str = "bm25"
    prior: str | None = None
    fields: Fields | None = None
    language: str | None = None
    rm3: bool = False
    where: str | None = None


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
        """Norms fit only the index that they were made from."""
        self._snapshot.warn_if_behind("norms")
        return self._open("norms")

    @cached_property
    def dense(self) -> "Dense":
        """Embeddings fit only the index of their own documents."""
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
            bm25 = self.ranking(options._replace(model="bm25"))
            return Hybrid(bm25, self._narrowed_dense(options))
        return self.ranking(options)

    def _narrowed_dense(self, options: RankingOptions) -> "Dense":
        index = self.dense.index
        parser = self._parser(index, self._languages(options.language))
        return self.dense.narrowed(parser, self._where(index, options.where))

    def ranking(self, options: RankingOptions | None = None) -> Ranking:
        """Open a term-based model, by default BM25."""
        model, prior, fields, language, rm3, where = options or RankingOptions()
        try:
            weights = tuple(field_weights(fields).items()) if fields else self._default_weights
        except ValueError as error:
            raise InputError(str(error)) from None
        return self._ranking(model, prior, weights, self._languages(language), rm3, where)

    def _languages(self, language: str | None) -> Languages:
        return language_codes(language) if language else self._default_languages

    def related(self, id: str, k: int) -> list[Json]:
        """Whole documents are compared, whatever fields a search would weigh."""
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
        return Ranking(
            similarity,
            self._parser(index, languages),
            cache(partial(Anchors, self._snapshot, index)),
            _boolean_scope(index, dict(weights)),
            self._bonuses(similarity, prior),
            settings.nearness if model == WEB else 0.0,
            QueryLanguage.if_several(similarity)
            if model == WEB and settings.same_language
            else None,
            RM3(index, settings, languages) if rm3 else None,
            self._where(index, where),
        )

    def _new_similarity(self, model: str, given: Weights) -> Similarity:
        index = self._normed if SIMILARITIES[model].needs_norms else self.index
        weights, own = dict(given), [name.lower() for name in index.fields]
        choices = list(dict.fromkeys([*own, *(WEB_FIELDS if model == WEB else [ANCHOR])]))
        if unknown := weights.keys() - set(choices):
            raise InputError(
                f"there is no field {min(unknown)!r}. Choose from: {', '.join(choices)}. "
                "To index another, build with input.fields."
            )
        outer: OuterFields | None = None
        if model == WEB:
            outer = WebFields(self._snapshot, index) if WebFields.are_in(self._snapshot) else None
            weights = weights or web_model.default_weights(choices)
            self._name_stages_that_would_help()
        elif ANCHOR not in own and weights.get(ANCHOR, 0) > 0:
            outer = Anchors(self._snapshot, index)
        weights = weights or dict.fromkeys(own, 1.0)
        by_field = [weights.get(name, 0.0) for name in own]
        if outer:  # a field of the index takes the place of an outer one with its name
            by_field += [0.0 if name in own else weights.get(name, 0.0) for name in outer.names]
        return SIMILARITIES[model](self._settings, index, np.array(by_field), outer)

    def _name_stages_that_would_help(self) -> None:
        if stages := web_model.missing_stages(self._snapshot, self.index):
            message = "web would rank better with %s. Run: corpusmill build --out %s --stages %s"
            root = self._snapshot.storage.location
            log.warning(message, " and ".join(stages), root, ",".join(stages))

    def _bonuses(self, similarity: Similarity, name: str | None) -> list[Bonus]:
        settings, bonuses = self._settings, []
        if (
            not name
            and isinstance(similarity, web_model.Web)
            and "pagerank" in self._snapshot.stages
        ):
            name = "pagerank"
        if name:
            prior = self._prior(similarity.index, name, settings.prior_pivot)
            given = settings.prior_weight
            weight = similarity.prior_weight if given is None else given
            bonuses.append(Bonus(f"prior:{prior.name}", prior.saturated, weight, given is not None))
        if isinstance(similarity.outer, WebFields) and settings.entry_page:
            are_entries = partial(similarity.index.per_document, similarity.outer.entry_pages_of)
            bonuses.append(Bonus("entry page", are_entries, settings.entry_page, False))
        return bonuses


def _new_where(index: IndexReader, sql: str | None) -> Accept | None:
    if sql is None:
        return None
    from corpusmill.search.expressions import Where  # DuckDB takes time to import

    return Where(index, sql).holds


def _boolean_scope(index: IndexReader, weights: dict[str, float]) -> tuple[int, ...]:
    """The numbers of the fields that are named, or else of all that the index has."""
    if not weights:
        return tuple(range(len(index.fields)))
    names = list(dict.fromkeys([*map(str.lower, index.fields), ANCHOR]))
    return tuple(number for number, name in enumerate(names) if weights.get(name, 0) > 0)
