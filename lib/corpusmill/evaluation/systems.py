"""The two kinds of system that are compared: a model of a root, and a run file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from corpusmill.embedding.tables import EMBEDDINGS
from corpusmill.evaluation.batch import BatchSearch, SearchStats
from corpusmill.evaluation.matching import check_run
from corpusmill.evaluation.runs import Results, read_run, run_lines
from corpusmill.evaluation.scoring import Evaluator, Scores
from corpusmill.io.outputs import writing
from corpusmill.search.ranking_models import SIMILARITIES
from corpusmill.search.searcher import Searcher
from corpusmill.store.records import Json


@dataclass(frozen=True)
class System:
    scores: Scores
    unjudged_topics: int
    query_ms: float | None = None
    index_bytes: int | None = None


def score_model(
    evaluator: Evaluator,
    searcher: Searcher,
    batch: BatchSearch,
    queries: dict[str, str],
    unjudged_topics: int,
    run_dir: str | None,
    endpoint: str | None,
) -> System:
    stats = SearchStats()

    def searched() -> Iterator[tuple[str, Results]]:
        run = f"{run_dir}/{batch.model}.run"
        with writing(run, endpoint) if run_dir else nullcontext() as stream:
            for topic, results in batch.search(searcher, queries.items(), stats):
                if stream is not None:
                    stream.write(run_lines(topic, results, batch.model))
                yield topic, results

    scores = evaluator.score(searched())
    stats.warn(batch.model)
    size_bytes = 0 if batch.model == "dense" else searcher.index.size_bytes
    if batch.model not in SIMILARITIES:
        size_bytes += sum(file.size_bytes for file in searcher.dense.index.tables[EMBEDDINGS].files)
    return System(scores, unjudged_topics, stats.query_ms, size_bytes)


def score_run(
    evaluator: Evaluator,
    location: str,
    depth: int | None,
    drop_query_id: bool,
    endpoint: str | None,
) -> System:
    run = read_run(location, endpoint)
    check_run(location, run, evaluator.qrels)
    if drop_query_id:
        for topic, results in run.items():
            results.pop(topic, None)
    return System(evaluator.score(run.items(), depth), len(run.keys() - evaluator.qrels.keys()))


def run_names(locations: Sequence[str], models: Sequence[str]) -> list[str]:
    """A run goes by its file's name, or by its path where that would be ambiguous."""
    names = [os.path.basename(location) for location in locations]
    taken = [*names, *models]
    paths = [f"./{location}" if location in names else location for location in locations]
    return [n if taken.count(n) == 1 else path for n, path in zip(names, paths, strict=True)]


def side_by_side(
    systems: dict[str, System], unmatched_judgments: int | None, per_topic: bool, curves: bool
) -> Json:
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
    return report
