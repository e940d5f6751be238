"""Rank nodes by PageRank. Reads the link matrix; writes pagerank."""

from functools import partial

from corpusmill.config import Settings
from corpusmill.graph.pagerank import pagerank
from corpusmill.graph.tables import DEGREES, EDGES, NODES, PAGERANK
from corpusmill.spark.context import StageContext
from corpusmill.spark.iteration import iterate
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Output


def run(context: StageContext, settings: Settings) -> Output:
    earlier = context.earlier.tables if context.earlier else None
    algorithm = partial(pagerank, settings.pagerank, earlier=earlier)
    return iterate(context, algorithm, settings.pagerank, PAGERANK)


STAGE = Stage(
    name="pagerank",
    version=1,
    settings=("pagerank",),
    reads=(NODES, EDGES, DEGREES),
    writes=(PAGERANK,),
    run=run,
)
