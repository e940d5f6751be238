"""With `pagerank.teleport_query`, and only then, PageRank also depends on the index.

A stage's tables are declared once for all settings, so the pipeline adds this need: it builds the
index first, puts it in the recipe, and hands the stage the ids that the query finds.
"""

from functools import partial

from corpusmill.config import Settings
from corpusmill.errors import InputError
from corpusmill.pipeline.dag import lineage
from corpusmill.search.searcher import Searcher
from corpusmill.search.settings import SearchSettings
from corpusmill.spark.cluster import Cluster
from corpusmill.stages import pagerank
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage

INDEX_STAGE = "idf"
_DOCUMENTS = 200


def of(stage: Stage, settings: Settings) -> str | None:
    """The query that the stage needs answered, if any."""
    return settings.pagerank.teleport_query if stage.name == pagerank.STAGE.name else None


def index_fingerprint(built: dict[str, Manifest]) -> str:
    return fingerprint({name: built[name].recipe for name in lineage(INDEX_STAGE)})


def answer(cluster: Cluster, storage: Storage, built: dict[str, Manifest], query: str) -> Json:
    """What to add to the stage's method. A task searches, since postings grow with the corpus."""
    stages = {name: built[name].name for name in lineage(INDEX_STAGE)}
    unpublished = Snapshot(storage, 0, {}, {}, stages, {}, [])
    (ids,) = cluster.map(partial(_best_ids, unpublished), [query])
    if not ids:
        raise InputError(
            f"pagerank.teleport_query {query!r} matches no document. "
            "Change it, or reset it with pagerank.teleport_query=default."
        )
    return {pagerank.FOUND_IDS: ids}


def _best_ids(snapshot: Snapshot, query: str) -> list[str]:
    """With default parameters: `search.*` settings never make a stage stale."""
    return [hit.id for hit in Searcher(snapshot, SearchSettings()).ranking().top(query, _DOCUMENTS)]
