"""Checking a snapshot against its live documents, built again from nothing in a scratch root."""

from dataclasses import replace
from functools import partial
from typing import Any

from corpusmill.config import Settings
from corpusmill.pipeline.dag import STAGES
from corpusmill.pipeline.execute import Execution
from corpusmill.pipeline.recipes import method_of
from corpusmill.pipeline.sameness import CORPUS_WIDE, difference, warm_start_bound
from corpusmill.sources.ledger import Change
from corpusmill.spark.session import open_cluster
from corpusmill.store.checksums import stored_paths
from corpusmill.store.leases import writing
from corpusmill.store.manifest import Manifest
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json
from corpusmill.store.runs import new_run_id
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile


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
            pairs = [(old[table], new[table]) for table in CORPUS_WIDE]
            found = cluster.map(partial(difference, warm_start_bound(settings)), pairs)
        finally:
            storage.delete_folder(folder)
    return [{"file": None, "problem": problem} for problem in found if problem]


def _copy(source: Storage, target: Storage, file: DataFile) -> None:
    for path in stored_paths(file):
        with source.open(path) as reading, target.write(path, durable=False) as written:
            written.upload(reading)
