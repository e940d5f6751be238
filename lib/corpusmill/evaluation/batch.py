"""Searching for many topics, the same way in one process and in a Spark task."""

import gc
import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from corpusmill.errors import InputError
from corpusmill.evaluation.ids import a_few
from corpusmill.evaluation.reranking import Reranker
from corpusmill.evaluation.runs import Results, single_precision, single_precisions
from corpusmill.search.hits import Ranked, Ranker
from corpusmill.search.searcher import RankingOptions, Searcher

DEPTH = 1000
_HITS_AT_ONCE = 1 << 16

log = logging.getLogger("corpusmill")


@dataclass
class SearchStats:
    """The statistics of a batch: how many results, which topics had none, and query times."""

    results: int = 0
    unanswered: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)

    def add(self, other: "SearchStats") -> None:
        self.results += other.results
        self.unanswered += other.unanswered
        self.failed |= other.failed
        self.seconds += other.seconds

    @property
    def query_ms(self) -> float | None:
        """The median time of a query, which the first query's loading does not move."""
        return round(float(np.median(self.seconds)) * 1000, 3) if self.seconds else None

    def warn(self, model: str) -> None:
        for topic, reason in list(self.failed.items())[:10]:
            log.warning("topic %r is not searched: %s", topic, reason.partition("\n")[0])
        if self.unanswered:
            count, examples = len(self.unanswered), a_few(self.unanswered)
            log.warning("topics without results from %s: %d (%s)", model, count, examples)


@dataclass(frozen=True)
class BatchSearch:
    """How every topic of a run is searched."""

    model: str
    prior: str | None = None
    fields: str | Mapping[str, float] | None = None
    rm3: bool = False
    where: str | None = None
    per_host: int | None = None
    depth: int = DEPTH
    boolean: bool = False
    drop_query_id: bool = False
    reranker: Reranker | None = None

    @property
    def has_options(self) -> bool:
        """Whether it asks for anything that cannot apply to a finished run."""
        ranking = self.prior, self.fields, self.rm3, self.where, self.per_host
        return any((*ranking, self.boolean, self.reranker))

    def ranking(self, searcher: Searcher) -> Ranker:
        options = RankingOptions(
            self.model, self.prior, self.fields, rm3=self.rm3, where=self.where
        )
        return searcher.ranker(options)

    def search(
        self, searcher: Searcher, topics: Iterable[tuple[str, str]], stats: SearchStats
    ) -> Iterator[tuple[str, Results]]:
        """Yield every topic with its results, best first. A query that is refused has none."""
        ranking, topics = self.ranking(searcher), list(topics)
        ranked = None
        if not (self.boolean or self.per_host or self.reranker):
            asked = self.depth + 1 if self.drop_query_id else self.depth
            ranked = ranking.top_of_each([query for _, query in topics], asked)
        if ranked is None:
            run = self._one_by_one(ranking, topics, stats)
        else:
            run = self._together(ranked, [topic for topic, _ in topics], stats)
        for topic, results in run:
            stats.results += len(results)
            if not results:
                stats.unanswered.append(topic)
            yield topic, results

    def _together(
        self, ranked: Iterator[Ranked], topics: list[str], stats: SearchStats
    ) -> Iterator[tuple[str, Results]]:
        """Yield the results of a batch.

        Its queries share their work, so each counts for the mean time.
        """
        seconds, size = 0.0, max(_HITS_AT_ONCE // self.depth, 1)
        for first in range(0, len(topics), size):
            start = time.perf_counter()
            with _collector_paused():
                some = list(islice(ranked, size))
            seconds += time.perf_counter() - start
            scores = iter(single_precisions(np.concatenate([hits.scores for hits in some])))
            for topic, hits in zip(topics[first : first + size], some, strict=True):
                results = dict(zip(hits.ids, scores, strict=False))
                if self.drop_query_id:
                    results.pop(topic, None)
                    results = dict(islice(results.items(), self.depth))
                yield topic, results
        stats.seconds += [seconds / len(topics)] * len(topics)

    def _one_by_one(
        self, ranking: Ranker, topics: list[tuple[str, str]], stats: SearchStats
    ) -> Iterator[tuple[str, Results]]:
        depth = max(self.depth, self.reranker.depth) if self.reranker else self.depth
        asked = depth + 1 if self.drop_query_id else depth
        for topic, query in topics:
            start = time.perf_counter()
            try:
                hits = ranking.top(query, asked, self.boolean, self.per_host)
            except InputError as error:
                hits = []
                stats.failed[topic] = str(error)
            if self.drop_query_id:
                hits = [hit for hit in hits if hit.id != topic][:depth]
            if self.reranker and hits:
                reranked = self.reranker.rerank(topic, query, hits, ranking.index)
                stats.seconds.append(time.perf_counter() - start)
                yield topic, dict(islice(reranked.items(), self.depth))
            else:
                stats.seconds.append(time.perf_counter() - start)
                yield topic, {hit.id: single_precision(hit.score) for hit in hits}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector.

    The clauses of a batch are a million objects without cycles, which it would scan in vain.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
