"""Score hubs and authorities. Reads the link matrix; writes hits."""

from functools import partial

from corpusmill.config import Settings
from corpusmill.graph.hits import hits
from corpusmill.graph.tables import EDGES, HITS, NODES
from corpusmill.spark.context import StageContext
from corpusmill.spark.iteration import iterate
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Output


def run(context: StageContext, settings: Settings) -> Output:
    return iterate(context, partial(hits, settings.hits), settings.hits, HITS)


STAGE = Stage(
    name="hits",
    version=1,
    settings=("hits",),
    reads=(NODES, EDGES),
    writes=(HITS,),
    run=run,
)
