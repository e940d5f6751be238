"""Retrieval experiments whose runs and measures are pandas DataFrames."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from corpusmill.api.arguments import Location, host_limit, positive
from corpusmill.api.evaluation import Data, Rerank, evaluate, reranker_of
from corpusmill.api.root import OpenRoot
from corpusmill.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame


def retrieve(
    root: Location,
    topics: Data,
    *,
    model: str = "bm25",
    per_host: int | None = None,
    depth: int = 1000,
    rerank: Rerank | None = None,
    rerank_depth: int = 100,
    topic_ids: str = "file",
    topic_field: str = "title",
    snapshot: int | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> "DataFrame":
    """The best `depth` documents of each topic, as a run that PyTerrier and ir-measures take.

    `topics` is a file, a table, or a dict of queries by id. `rerank(query, hits)` returns a new
    score for each of the first `rerank_depth` hits. `options` are the other options of searching
    that `search_topics` has, such as `fields` and `prior`.
    """
    from corpusmill.evaluation.batch import BatchSearch, SearchStats
    from corpusmill.evaluation.frames import run_frame
    from corpusmill.evaluation.topics import read_topics

    reranker = reranker_of(rerank, rerank_depth)
    batch = BatchSearch(
        model,
        per_host=host_limit(per_host),
        depth=positive(depth, "depth"),
        reranker=reranker,
        **options,
    )
    opened = OpenRoot(root, snapshot, settings)
    queries = read_topics(topics, topic_ids, topic_field, opened.endpoint)
    stats = SearchStats()
    run = run_frame(batch.search(opened.searcher, queries.items(), stats), queries)
    stats.warn(model)
    return run


def experiment(root: Location | None = None, **options: Any) -> "Experiment":
    """As `evaluate`, and with its keywords, but the measures and runs come as DataFrames."""
    if "model" in options:
        raise InputError("an experiment compares several: give `models`, not `model`")
    options.update(per_topic=True, keep_runs=True)
    return Experiment(evaluate(root, **options))


class Experiment:
    """What `experiment` found. It prints as its `measures`."""

    def __init__(self, report: dict[str, Any]) -> None:
        self._report = report

    @property
    def measures(self) -> "DataFrame":
        """A row for each system: its `name`, each measure, and each `MEASURE p-value`."""
        from corpusmill.evaluation.frames import measures_frame

        return measures_frame(self._report)

    @property
    def per_topic(self) -> "DataFrame":
        """A row for each `name`, `qid` and `measure`, with its `value`."""
        from corpusmill.evaluation.frames import per_topic_frame

        return per_topic_frame(self._report)

    @property
    def runs(self) -> dict[str, "DataFrame"]:
        """The run of each model for the judged topics, by name, as `retrieve` gives it."""
        return {name: system["run"] for name, system in self._report.items() if "run" in system}

    @property
    def folds(self) -> "DataFrame":
        """A row for each fold of a tuned model: what it chose, `train`, `test` and its `topics`."""
        from corpusmill.evaluation.frames import folds_frame

        return folds_frame(self._report)

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """For each tuned model, by name, the settings to adopt for new queries."""
        tuned = {name: system for name, system in self._report.items() if "tuning" in system}
        return {name: system["tuning"]["settings"] for name, system in tuned.items()}

    @property
    def report(self) -> dict[str, Any]:
        """What `evaluate` returns, with `per_topic` and `keep_runs`."""
        return self._report

    def __repr__(self) -> str:
        return repr(self.measures)
