"""The two kinds of system that are compared: a model of a root, and a run that is given."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any, NamedTuple

from corpusmill.embedding.tables import EMBEDDINGS
from corpusmill.errors import InputError
from corpusmill.evaluation.batch import BatchSearch, SearchStats
from corpusmill.evaluation.in_memory import Source, is_file, is_table
from corpusmill.evaluation.matching import check_run
from corpusmill.evaluation.run_files import read_run
from corpusmill.evaluation.runs import Results, run_lines
from corpusmill.evaluation.scoring import Evaluator, Scores
from corpusmill.evaluation.tuning import Tuner, Tuning
from corpusmill.io.outputs import writing
from corpusmill.search.searcher import SIMILARITIES, Searcher
from corpusmill.store.records import Json


@dataclass(frozen=True)
class System:
    """One row of a comparison: a model or a given run, with its scores."""

    scores: Scores
    unjudged_topics: int
    query_ms: float | None = None
    index_bytes: int | None = None
    extras: Json = field(default_factory=dict)
    """Its `tuning` and its `run`, where they were asked for."""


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


def score_run(
    evaluator: Evaluator,
    name: str,
    source: Source,
    depth: int | None,
    drop_query_id: bool,
    endpoint: str | None,
) -> System:
    label = os.fspath(source) if is_file(source) else f"runs[{name!r}]"
    run = read_run(source, endpoint, label)
    check_run(label, run, evaluator.qrels)
    if drop_query_id:
        for topic, results in run.items():
            results.pop(topic, None)
    return System(evaluator.score(run.items(), depth), len(run.keys() - evaluator.qrels.keys()))


def given_runs(runs: Any) -> dict[str, Source] | list[str]:
    """Return the runs by name, or else the paths of files. One run in memory is named `run`."""
    if is_table(runs) or _is_one_run(runs):
        return {"run": runs}
    if isinstance(runs, Mapping):
        return {str(name): run for name, run in runs.items()}
    files = [runs] if is_file(runs) or not isinstance(runs, Iterable) else list(runs)
    if not all(map(is_file, files)):
        raise InputError('runs that are no files need names, as in runs={"mine": run}')
    return list(dict.fromkeys(map(os.fspath, files)))


def _is_one_run(runs: Any) -> bool:
    """Whether it is `{topic: {document: score}}`, one level less deep than such runs by name."""
    if not isinstance(runs, Mapping):
        return False
    inner = (one for each in runs.values() if isinstance(each, Mapping) for one in each.values())
    return isinstance(next(inner, None), Number)


def named_runs(runs: dict[str, Source] | list[str], models: Sequence[str]) -> dict[str, Source]:
    """A file without a name goes by its own, or by its path where that would be ambiguous."""
    if isinstance(runs, dict):
        for name in runs:
            if not name or name in models:
                raise InputError(f"a run needs a name of its own, and not {name!r}")
        return runs
    names = [os.path.basename(location) for location in runs]
    taken = [*names, *models]
    paths = [f"./{location}" if location in names else location for location in runs]
    chosen = [n if taken.count(n) == 1 else path for n, path in zip(names, paths, strict=True)]
    return dict(zip(chosen, runs, strict=True))


def side_by_side(
    systems: dict[str, System], unmatched_judgments: int | None, per_topic: bool, curves: bool
) -> Json:
    """Make the report that `--json` prints. Every system is tested against the first."""
    baseline = next(iter(systems.values()))
    report: Json = {}
    for name, system in systems.items():
        scores = system.scores
        report[name] = {
            **scores.summary,
            "topics": len(scores.values),
            "unjudged_topics": system.unjudged_topics,
            "unmatched_judgments": unmatched_judgments,
            "query_ms": system.query_ms,
            "index_bytes": system.index_bytes,
        }
        if system is not baseline:
            report[name]["p_values"] = scores.p_values(baseline.scores)
        if per_topic:
            report[name]["per_topic"] = scores.per_topic(curves)
        if curves:
            report[name]["curves"] = scores.curves()
        report[name] |= system.extras
    return report
