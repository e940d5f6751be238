"""Making and scoring the run of each model: as it is, tuned and reranked."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

from corpusmill.embedding.tables import EMBEDDINGS
from corpusmill.evaluation.batch import BatchSearch, SearchStats
from corpusmill.evaluation.runs import Results, run_lines
from corpusmill.evaluation.scoring import Evaluator
from corpusmill.evaluation.systems import System
from corpusmill.evaluation.tuning import Tuner, Tuning
from corpusmill.io.outputs import writing
from corpusmill.search.searcher import SIMILARITIES, Searcher
from corpusmill.store.records import Json


class Variant(NamedTuple):
    """A model as it is, tuned or reranked."""

    name: str
    batch: BatchSearch
    is_tuned: bool


def variants(models: Iterable[str], search: BatchSearch, with_grid: bool) -> list[Variant]:
    """List each model as it is, and then with each further step, so that every gain is seen."""
    found = []
    for model in models:
        plain = replace(search, model=model, reranker=None)
        found.append(Variant(model, plain, False))
        if with_grid:
            found.append(Variant(f"{model}+tuned", plain, True))
        if search.reranker:
            found.append(
                Variant(f"{found[-1].name}+rerank", replace(search, model=model), with_grid)
            )
    return found


@dataclass(frozen=True)
class ModelScorer:
    """Searches a root for the judged topics, and scores the results."""

    evaluator: Evaluator
    searcher: Searcher
    tuner: Tuner | None
    queries: dict[str, str]
    unjudged_topics: int
    run_dir: str | None
    keep_runs: bool
    endpoint: str | None

    def score(self, variants: Sequence[Variant]) -> dict[str, System]:
        for _, batch, is_tuned in variants:  # a mistake is refused before any model has run
            batch.ranking(self.searcher)
            if self.tuner is not None and is_tuned:
                self.tuner.check(batch, self.queries)
        systems = {}
        tunings: dict[str, Tuning] = {}
        for name, batch, is_tuned in variants:
            if self.tuner is None or not is_tuned:
                systems[name] = self._system(name, batch, [(self.searcher, self.queries)], {})
                continue
            extras = {}
            if batch.model not in tunings:  # a reranker starts from the same choices
                tunings[batch.model] = self.tuner.sweep(self.evaluator, batch, self.queries)
                extras["tuning"] = tunings[batch.model].as_json()
            held_out = self.tuner.held_out(tunings[batch.model], self.queries)
            systems[name] = self._system(name, batch, held_out, extras)
        return systems

    def _system(
        self,
        name: str,
        batch: BatchSearch,
        parts: Iterable[tuple[Searcher, dict[str, str]]],
        extras: Json,
    ) -> System:
        """Score the one run that several searchers make, each for its own queries."""
        stats = SearchStats()

        def searched() -> Iterator[tuple[str, Results]]:
            file = f"{self.run_dir}/{name}.run"
            with writing(file, self.endpoint) if self.run_dir else nullcontext() as stream:
                for searcher, queries in parts:
                    for topic, results in batch.search(searcher, queries.items(), stats):
                        if stream is not None:
                            stream.write(run_lines(topic, results, name))
                        yield topic, results

        run: Iterable[tuple[str, Results]] = searched()
        if self.keep_runs:
            from corpusmill.evaluation.frames import run_frame  # pandas is slow to load

            run = list(run)
            extras = extras | {"run": run_frame(run, self.queries)}
        scores = self.evaluator.score(run)
        stats.warn(name)
        size_bytes = _index_bytes(self.searcher, batch.model)
        return System(scores, self.unjudged_topics, stats.query_ms, size_bytes, extras)


def _index_bytes(searcher: Searcher, model: str) -> int:
    size_bytes = 0 if model == "dense" else searcher.index.size_bytes
    if model not in SIMILARITIES:
        size_bytes += sum(file.size_bytes for file in searcher.dense.index.tables[EMBEDDINGS].files)
    return size_bytes
