"""Searching for topics, and scoring results against judgments."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from corpusmill.api.arguments import Location, host_limit, listed, positive
from corpusmill.api.root import OpenRoot
from corpusmill.errors import InputError
from corpusmill.io.locations import absolute
from corpusmill.io.outputs import writing
from corpusmill.pipeline.settings import endpoint_in, flatten
from corpusmill.search.settings import SearchSettings
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.storage import storage_at

if TYPE_CHECKING:
    from corpusmill.evaluation.measures import Measures
    from corpusmill.evaluation.reranking import Reranker

Data = Location | Any
"""A file, or what it would hold: a pandas DataFrame, an Arrow table, named tuples or a dict."""
Rerank = Callable[[str, list[dict[str, Any]]], Iterable[float]]
"""Given a query and its top hits, a score for each."""


def search_topics(
    root: Location,
    topics: Data,
    output: Location,
    *,
    model: str = "bm25",
    prior: str | None = None,
    fields: str | Mapping[str, float] | None = None,
    rm3: bool = False,
    where: str | None = None,
    per_host: int | None = None,
    boolean: bool = False,
    depth: int = 1000,
    drop_query_id: bool = False,
    rerank: Rerank | None = None,
    rerank_depth: int = 100,
    topic_ids: str = "file",
    topic_field: str = "title",
    snapshot: int | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Write the best `depth` documents of each topic to `output`, as a TREC run.

    It runs in this process, unless `spark` is True or a SparkSession. The file is the same.
    `topics` and `rerank` are as for `retrieve`. A reranker runs only in this process.
    """
    from corpusmill.evaluation.batch import BatchSearch, SearchStats
    from corpusmill.evaluation.jobs.batch_search import search_job
    from corpusmill.evaluation.run_files import refuse_unless_run
    from corpusmill.evaluation.runs import run_lines
    from corpusmill.evaluation.topics import read_topics
    from corpusmill.pipeline.job import run_job

    positive(depth, "depth")
    if rerank is not None and spark:
        raise InputError("a reranker runs in this process: give either rerank or spark")
    _refuse_overwriting([output], [topics])
    given = flatten(settings or {})
    for_spark = {key: given.pop(key) for key in list(given) if spark and key.startswith("spark.")}
    opened = OpenRoot(root, snapshot, given)
    endpoint = opened.endpoint
    refuse_unless_run(os.fspath(output), endpoint)
    reranker = reranker_of(rerank, rerank_depth)
    batch = BatchSearch(
        model,
        prior,
        fields,
        rm3,
        where,
        host_limit(per_host),
        depth,
        boolean,
        drop_query_id,
        reranker,
    )
    batch.ranking(opened.searcher)  # a wrong model is refused before Spark starts
    queries = list(read_topics(topics, topic_ids, topic_field, endpoint).items())
    chosen = opened.settings.changed(for_spark)
    folder, _, name = absolute(output).rpartition("/")
    work = storage_at(f"{folder}/{WORK_FOLDER}-{name}", endpoint)
    with writing(os.fspath(output), endpoint) as stream:
        if reranker is None:
            searched, blocks = opened.snapshot(), opened.blocklist.version
            job = search_job(searched, blocks, chosen[SearchSettings], batch, queries, work, stream)
            stats = run_job(job, chosen, spark or False)
        else:  # a job keeps its parts for a rerun, and cannot tell if the function has changed
            stats = SearchStats()
            for topic, results in batch.search(opened.searcher, queries, stats):
                stream.write(run_lines(topic, results, f"{model}+rerank"))
    stats.warn(model)
    return {
        "output": absolute(output),
        "topics": len(queries),
        "results": stats.results,
        "topics_without_results": len(stats.unanswered),
        "failed": stats.failed,
        "query_ms": stats.query_ms,
    }


def evaluate(
    root: Location | None = None,
    *,
    qrels: Data,
    topics: Data | None = None,
    models: str | Iterable[str] = (),
    runs: Data | Iterable[Location] | Mapping[str, Data] = (),
    measures: str | Iterable[Any] = (),
    prior: str | None = None,
    fields: str | Mapping[str, float] | None = None,
    rm3: bool = False,
    where: str | None = None,
    per_host: int | None = None,
    boolean: bool = False,
    depth: int | None = None,
    drop_query_id: bool = False,
    grid: Mapping[str, Iterable[Any]] | None = None,
    folds: int | None = None,
    optimize: str | None = None,
    rerank: Rerank | None = None,
    rerank_depth: int = 100,
    topic_ids: str = "file",
    topic_field: str = "title",
    allow_missing_topics: bool = False,
    grades: str | None = None,
    documents: int | None = None,
    per_topic: bool = False,
    curves: bool = False,
    keep_runs: bool = False,
    run_dir: Location | None = None,
    plot: Location | None = None,
    snapshot: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The measures of each model of the root, by default BM25, and of each run.

    Models need `root` and `topics`, and retrieve 1,000 documents unless `depth` is given. Every
    system after the first has `p_values` from a paired t-test against the first.

    A `grid` of `search.*` settings adds `MODEL+tuned`, which is cross-validated over 5 `folds` to
    `optimize` a measure, by default the first. `rerank` adds `MODEL+rerank`. With `keep_runs`,
    each model has its `run` as a DataFrame.
    """
    from corpusmill.evaluation import matching, model_runs, plots
    from corpusmill.evaluation.batch import DEPTH, BatchSearch
    from corpusmill.evaluation.given_runs import given_runs, named_runs, score_run
    from corpusmill.evaluation.grid import Grid
    from corpusmill.evaluation.qrels import read_qrels
    from corpusmill.evaluation.scoring import Evaluator
    from corpusmill.evaluation.systems import side_by_side
    from corpusmill.evaluation.topics import read_topics
    from corpusmill.evaluation.tuning import FOLDS, Tuner

    reranker = reranker_of(rerank, rerank_depth)
    search = BatchSearch(
        "bm25",
        prior,
        fields,
        rm3,
        where,
        host_limit(per_host),
        depth or DEPTH,
        boolean,
        drop_query_id,
        reranker,
    )
    models, given = list(dict.fromkeys(listed(models))), given_runs(runs)
    if models or not given or (root is not None and topics is not None):
        if root is None or topics is None:
            raise InputError("give ROOT and --topics to evaluate a model, or --run for a run file")
        models = models or [search.model]
    elif topics is not None or search.has_options or grid or run_dir or topic_ids != "file":
        raise InputError(
            "a run file is scored as it is: options for searching need ROOT and --topics"
        )
    _check_sizes(root, depth, documents)
    if grid is None and (folds is not None or optimize is not None):
        raise InputError("--folds and --optimize apply only to a --grid")
    points = None if grid is None else Grid(grid)
    variants = model_runs.variants(models, search, points is not None)
    named = named_runs(given, [variant.name for variant in variants])
    folder = os.fspath(run_dir) if run_dir else None
    written = [f"{folder}/{variant.name}.run" for variant in variants if folder]
    _refuse_overwriting(written, [topics, qrels, *named.values()])
    if plot:
        plots.plot_format(os.fspath(plot))
    chosen, objective = _measures(measures, optimize)
    opened = None if root is None else OpenRoot(root, snapshot, settings)
    endpoint = opened.endpoint if opened else endpoint_in(settings or {})
    judgments = read_qrels(qrels, grades, endpoint)

    evaluator, unmatched = Evaluator(judgments, chosen, documents), None
    if opened is not None:
        absent = matching.absent_documents(judgments, opened.searcher.index.live_ids())
        evaluator = Evaluator(judgments, chosen, opened.searcher.index.documents, absent)
        unmatched = matching.count_judgments(judgments, absent)
    # The runs come first, so that a mistake in one is found before a long sweep.
    scored = {
        name: score_run(evaluator, name, run, depth, drop_query_id, endpoint)
        for name, run in named.items()
    }
    if opened is not None and variants:
        asked = read_topics(topics, topic_ids, topic_field, endpoint)
        queries = matching.judged_queries(asked, judgments, allow_missing_topics)
        tuner, unjudged = None, len(asked) - len(queries)
        if points is not None:
            count = FOLDS if folds is None else positive(folds, "folds")
            tuner = Tuner(opened.snapshot(), opened.settings, points, count, objective)
        scorer = model_runs.ModelScorer(
            evaluator, opened.searcher, tuner, queries, unjudged, folder, keep_runs, endpoint
        )
        scored = scorer.score(variants) | scored

    if plot:
        drawn = {name: system.scores.curves() for name, system in scored.items()}
        plots.write_plot(os.fspath(plot), drawn, endpoint)
    return side_by_side(scored, unmatched, per_topic, curves)


def reranker_of(rerank: Rerank | None, depth: int) -> "Reranker | None":
    from corpusmill.evaluation.reranking import Reranker

    return None if rerank is None else Reranker(rerank, positive(depth, "rerank_depth"))


def _check_sizes(root: Location | None, depth: int | None, documents: int | None) -> None:
    if root is not None and documents is not None:
        raise InputError("a root knows its size: give either ROOT or --documents")
    for name, value in (("depth", depth), ("documents", documents)):
        if value is not None:
            positive(value, name)


def _measures(measures: Any, optimize: Any) -> tuple["Measures", str]:
    """The measures to report, and the one of them that a grid maximizes.

    A measure is a name, or an object of ir-measures, which prints as its name.
    """
    from corpusmill.evaluation.measures import Measures

    is_one = isinstance(measures, str) or not isinstance(measures, Iterable)
    chosen = Measures(map(str, [measures] if is_one else measures))
    if optimize is None:
        return chosen, chosen.names[0]
    objective, *others = Measures([str(optimize)]).names
    if others:
        raise InputError(f"--optimize takes one measure, and not {optimize!r}")
    return Measures([*chosen.names, objective]), objective


def _refuse_overwriting(outputs: Iterable[Location], inputs: Iterable[Data]) -> None:
    from corpusmill.evaluation.in_memory import is_file

    for both in set(map(absolute, outputs)) & set(map(absolute, filter(is_file, inputs))):
        raise InputError(f"{both} is an input, and would be overwritten. Write elsewhere.")
