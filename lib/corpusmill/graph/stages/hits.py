"""Score hubs and authorities. Reads the link matrix; writes hits."""

from corpusmill.graph.checks import check_hits
from corpusmill.graph.hits import hits
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.settings import HitsSettings
from corpusmill.graph.stages.iterate import iterate
from corpusmill.graph.tables import EDGES, HITS, NODES
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output


def run(context: StageContext, settings: Settings) -> Output:
    matrix = LinkMatrix.of(context.inputs, context.stats["graph"])
    return iterate(context, matrix, "hits", hits, settings[HitsSettings])


STAGE = Stage(
    name="hits",
    version=1,
    settings=(HitsSettings,),
    reads=(NODES, EDGES),
    writes=(HITS,),
    run=run,
    runs="by default",
    shares_slots=True,
    shown_stats=("residuals",),
    checks=check_hits,
    sample_settings={"hits.iterations": 5},
)
