"""Searching for a file of topics, and scoring results against judgments."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from corpusmill.api.arguments import Location, listed, positive
from corpusmill.api.root import OpenRoot
from corpusmill.errors import InputError
from corpusmill.io.locations import absolute
from corpusmill.io.outputs import writing
from corpusmill.pipeline.settings import endpoint_in, flatten
from corpusmill.search.settings import SearchSettings
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.storage import Storage


def search_topics(
    root: Location,
    topics: Location,
    output: Location,
    *,
    model: str = "bm25",
    prior: str | None = None,
    fields: str | Mapping[str, float] | None = None,
    boolean: bool = False,
    depth: int = 1000,
    drop_query_id: bool = False,
    topic_ids: str = "file",
    topic_field: str = "title",
    snapshot: int | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Write the best `depth` documents of each topic to `output`, as a TREC run.

    It runs in this process, unless `spark` is True or a SparkSession. The file is the same.
    """
    from corpusmill.evaluation.batch import BatchSearch
    from corpusmill.evaluation.files import refuse_unless_run
    from corpusmill.evaluation.jobs.batch_search import search_job
    from corpusmill.evaluation.topics import read_topics
    from corpusmill.pipeline.job import run_job

    positive(depth, "depth")
    _refuse_overwriting([output], [topics])
    given = flatten(settings or {})
    for_spark = {key: given.pop(key) for key in list(given) if spark and key.startswith("spark.")}
    opened = OpenRoot(root, snapshot, given)
    endpoint = opened.endpoint
    refuse_unless_run(os.fspath(output), endpoint)
    batch = BatchSearch(model, prior, fields, depth, boolean, drop_query_id)
    batch.ranking(opened.searcher)  # a wrong model is refused before Spark starts
    queries = list(read_topics(os.fspath(topics), topic_ids, topic_field, endpoint).items())
    chosen = opened.settings.changed(for_spark)
    folder, _, name = absolute(output).rpartition("/")
    work = Storage(f"{folder}/{WORK_FOLDER}-{name}", endpoint)
    with writing(os.fspath(output), endpoint) as stream:
        searched, blocks = opened.snapshot(), opened.blocklist.version
        job = search_job(searched, blocks, chosen[SearchSettings], batch, queries, work, stream)
        stats = run_job(job, chosen, spark or False)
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
    qrels: Location,
    topics: Location | None = None,
    models: str | Iterable[str] = (),
    runs: Location | Iterable[Location] = (),
    measures: str | Iterable[str] = (),
    prior: str | None = None,
    fields: str | Mapping[str, float] | None = None,
    boolean: bool = False,
    depth: int | None = None,
    drop_query_id: bool = False,
    topic_ids: str = "file",
    topic_field: str = "title",
    allow_missing_topics: bool = False,
    grades: str | None = None,
    documents: int | None = None,
    per_topic: bool = False,
    curves: bool = False,
    run_dir: Location | None = None,
    plot: Location | None = None,
    snapshot: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The measures of each model of the root, by default BM25, and of each run file.

    Models need `root` and `topics`, and retrieve 1,000 documents unless `depth` is given. Every
    system after the first has `p_values` from a paired t-test against the first.
    """
    from corpusmill.evaluation import matching, plots, systems
    from corpusmill.evaluation.batch import DEPTH, BatchSearch
    from corpusmill.evaluation.measures import Measures
    from corpusmill.evaluation.qrels import read_qrels
    from corpusmill.evaluation.scoring import Evaluator
    from corpusmill.evaluation.topics import read_topics

    models, files = (list(dict.fromkeys(listed(given))) for given in (models, runs))
    if models or not files or (root is not None and topics is not None):
        if root is None or topics is None:
            raise InputError("give ROOT and --topics to evaluate a model, or --run for a run file")
        models = models or ["bm25"]
    elif topics or prior or fields or boolean or run_dir or topic_ids != "file":
        raise InputError(
            "a run file is scored as it is: options for searching need ROOT and --topics"
        )
    if root is not None and documents is not None:
        raise InputError("a root knows its size: give either ROOT or --documents")
    for name, value in (("depth", depth), ("documents", documents)):
        if value is not None:
            positive(value, name)
    folder = os.fspath(run_dir) if run_dir else None
    _refuse_overwriting([f"{folder}/{m}.run" for m in models if folder], [topics, qrels, *files])
    if plot:
        plots.plot_format(os.fspath(plot))
    chosen = Measures(listed(measures))
    opened = None if root is None else OpenRoot(root, snapshot, settings)
    endpoint = opened.endpoint if opened else endpoint_in(settings or {})
    judgments = read_qrels(os.fspath(qrels), grades, endpoint)

    scored: dict[str, systems.System] = {}
    absent = None
    if opened is None:
        evaluator = Evaluator(judgments, chosen, documents)
    else:
        searcher = opened.searcher
        batches = [
            BatchSearch(m, prior, fields, depth or DEPTH, boolean, drop_query_id) for m in models
        ]
        for batch in batches:
            batch.ranking(searcher)  # a wrong model is refused before any other has run
        if topics is not None:
            asked = read_topics(os.fspath(topics), topic_ids, topic_field, endpoint)
            queries = matching.judged_queries(asked, judgments, allow_missing_topics)
        absent = matching.absent_documents(judgments, searcher.index.live_ids())
        evaluator = Evaluator(judgments, chosen, searcher.index.documents, absent)
        for batch in batches:
            unjudged = len(asked) - len(queries)
            scored[batch.model] = systems.score_model(
                evaluator, searcher, batch, queries, unjudged, folder, endpoint
            )
    for name, file in zip(systems.run_names(files, models), files, strict=True):
        scored[name] = systems.score_run(evaluator, file, depth, drop_query_id, endpoint)

    if plot:
        drawn = {name: system.scores.curves() for name, system in scored.items()}
        plots.write_plot(os.fspath(plot), drawn, endpoint)
    unmatched = None if absent is None else matching.count_judgments(judgments, absent)
    return systems.side_by_side(scored, unmatched, per_topic, curves)


def _refuse_overwriting(outputs: Iterable[Location], inputs: Iterable[Location | None]) -> None:
    for both in set(map(absolute, outputs)) & set(map(absolute, filter(None, inputs))):
        raise InputError(f"{both} is an input, and would be overwritten. Write elsewhere.")
