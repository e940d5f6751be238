"""A snapshot's documents as its filters leave them."""

from collections import Counter
from collections.abc import Mapping

from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table_set import Tables

FILTER_STAGE = "filter"


def kept_tables(snapshot: Snapshot, stage: str = "ingest", *upstream: str) -> Tables:
    """As `Snapshot.tables`, with those that hide documents and lines from this stage."""
    filters = [FILTER_STAGE] if FILTER_STAGE in snapshot.seen_by(stage) else []
    return snapshot.tables(stage, *upstream, *filters)


def record_counts(stats: Mapping[str, Json]) -> dict[str, int]:
    """What became of the records that were read, given the statistics of each stage."""
    records = stats["ingest"]["records"]
    if FILTER_STAGE not in stats:
        return records
    kept = stats[FILTER_STAGE]["kept"]
    return records | {"kept": kept, "dropped": records["kept"] - kept}


def document_counts(manifests: Mapping[str, Manifest]) -> Json:
    """`documents` and `records`, and with filters what each rule has dropped or masked."""
    stats = {name: manifest.output.stats for name, manifest in manifests.items()}
    records = record_counts(stats)
    counts = {"documents": records["kept"], "records": records}
    if FILTER_STAGE in stats:
        for name in ("dropped", "masked_lines"):
            counts[name] = dict(Counter(stats[FILTER_STAGE][name]).most_common())
    return counts


def counts_of(snapshot: Snapshot) -> Json:
    manifests = snapshot.manifests(snapshot.stages.keys() & {"ingest", FILTER_STAGE})
    return document_counts({manifest.stage: manifest for manifest in manifests})
