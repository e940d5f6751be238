"""Checking a snapshot against its live documents, built again from nothing in a scratch root."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.config import Settings
from corpusmill.corpus.tables import VOCABULARY
from corpusmill.graph import citation_tables as citations
from corpusmill.graph.levels import LEVELS
from corpusmill.graph.pagerank import may_start_warm
from corpusmill.graph.tables import DOCUMENT_NODES, WEIGHTED_EDGES
from corpusmill.index.tables import ANCHOR_LENGTHS, ANCHOR_POSTINGS, IDF, NORMS
from corpusmill.lm.tables import LM_TABLES, NGRAMS
from corpusmill.pipeline.dag import STAGES
from corpusmill.pipeline.execute import Execution
from corpusmill.pipeline.recipes import method_of
from corpusmill.sources.ledger import Change
from corpusmill.spark.session import open_cluster
from corpusmill.store.arrays import to_numpy
from corpusmill.store.leases import writing
from corpusmill.store.manifest import Manifest
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.records import Json
from corpusmill.store.runs import new_run_id
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.vectors.tables import COOCCURRENCE, PPMI

_CORPUS_WIDE = (
    IDF,
    NORMS,
    ANCHOR_POSTINGS,
    ANCHOR_LENGTHS,
    VOCABULARY,
    *NGRAMS.values(),
    *LM_TABLES,
    COOCCURRENCE,
    PPMI,
    DOCUMENT_NODES,
    WEIGHTED_EDGES,
    *(table for level in LEVELS.values() for table in level.tables),
    citations.OUT_LINKS,
    citations.IN_LINKS,
    citations.DOCUMENT_HOSTS,
    citations.COCITATION,
    citations.COUPLING,
    citations.IMPACT,
)
_IN_STRIPES = (WEIGHTED_EDGES, *(level.edges for level in LEVELS.values()))
_MIX = np.uint64(0x9E3779B97F4A7C15)


def differences_from_rebuild(snapshot: Snapshot, settings: Settings, spark: Any) -> list[Json]:
    """Stages that are behind or not exact are left out, since they are known to differ."""
    storage = snapshot.storage
    current = [s for s in snapshot.stages if s not in snapshot.behind and STAGES[s].exact]
    built = {"ingest": snapshot.manifest("ingest")}
    folder = f"scratch/{new_run_id()}"
    root, scratch = (
        replace(storage, location=f"{storage.location}/{folder}/{n}") for n in ("root", "work")
    )
    with writing(storage), open_cluster(settings.spark, spark) as cluster:
        execution = Execution(cluster, root, scratch, settings, Change([]))
        try:
            cluster.map(partial(_copy, storage, root), built["ingest"].output.files)
            built["ingest"] = built["ingest"].commit(root)
            for stage in (STAGES[name] for name in current[1:]):
                method = method_of(stage, settings)
                output = execution.run(stage, method, built)
                built[stage.name] = Manifest(stage.name, method, output, 0).commit(root)
            old = Tables(
                storage, tuple(f for name in current for f in snapshot.manifest(name).output.files)
            )
            new = Tables(
                root, tuple(f for manifest in built.values() for f in manifest.output.files)
            )
            pairs = [(old[table], new[table]) for table in _CORPUS_WIDE]
            found = cluster.map(partial(_difference, _pagerank_bound(settings)), pairs)
        finally:
            storage.delete_folder(folder)
    return [{"file": None, "problem": problem} for problem in found if problem]


def _copy(source: Storage, target: Storage, file: DataFile) -> None:
    with source.open(file.path) as reading, target.write(file.path, durable=False) as written:
        written.upload(reading)


def _pagerank_bound(settings: Settings) -> float:
    """How far a warm start may land from a cold one, in L1."""
    pagerank = settings.pagerank
    warm = may_start_warm(pagerank)
    return 1e-12 + (
        2 * pagerank.damping / (1 - pagerank.damping) * pagerank.tolerance if warm else 1e-9
    )


def _difference(pagerank_bound: float, pair: tuple[StoredTable, StoredTable]) -> str | None:
    old, new = pair
    name = old.table.name
    if old.rows != new.rows:
        return f"{name} has {old.rows:,} rows, and a rebuild {new.rows:,}"
    if old.table in _IN_STRIPES:  # their order depends on the stripes
        return None if _edge_sum(old) == _edge_sum(new) else f"{name} differ from a rebuild's"
    distance, step = 0.0, 1 << 20
    for start in range(0, old.rows, step):
        ours, theirs = old.slice(start, start + step), new.slice(start, start + step)
        for field in ours.schema:
            if field.name == "pagerank":
                distance += np.abs(to_numpy(ours["pagerank"]) - to_numpy(theirs["pagerank"])).sum()
            elif not _same(ours[field.name], theirs[field.name]):
                return f"{name}.{field.name} differs from a rebuild's, from row {start:,} on"
    return (
        f"pagerank is {distance:.2g} from a rebuild's, in L1" if distance > pagerank_bound else None
    )


def _same(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> bool:
    if pa.types.is_floating(ours.type):
        return np.allclose(to_numpy(ours), to_numpy(theirs), rtol=1e-9, atol=1e-12)
    return ours.equals(theirs)


def _edge_sum(edges: StoredTable) -> int:
    total = 0
    for rows in edges.batches():
        mixed = np.zeros(len(rows), np.uint64)
        for column in rows.columns:
            mixed = (mixed + to_numpy(column).view(np.uint64)) * _MIX
        total += int((mixed ^ mixed >> np.uint64(29)).sum())
    return total % (1 << 64)
