"""Checking a snapshot against its live documents, built again from nothing in a scratch root."""

from functools import partial
from typing import Any

from corpusmill.pipeline import dag
from corpusmill.pipeline.compare_tables import TablePair, difference
from corpusmill.pipeline.runner import Runner
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.checksums import copy_file
from corpusmill.store.leases import writing
from corpusmill.store.runs import new_run_id
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table_set import Tables


def comparable_stages(snapshot: Snapshot, settings: Settings) -> list[Stage]:
    """The stages but those that are behind or not exact, and those that read from such."""
    stages = dag.stages()
    comparable = {name for name in snapshot.stages.keys() - snapshot.behind if stages[name].exact}
    in_order = dag.select(comparable, settings)
    return [each for each in in_order if dag.lineage(each.name, settings) <= comparable]


def differences_from_rebuild(snapshot: Snapshot, settings: Settings, spark: Any) -> list[str]:
    storage = snapshot.storage
    first, *later = comparable_stages(snapshot, settings)
    root = storage.within(f"scratch/{new_run_id()}")
    with writing(storage):
        try:
            with Runner(root, settings, spark) as runner:
                read = snapshot.manifest(first.name)
                runner.executor.map(partial(copy_file, storage, root), read.output.files)
                built = {first.name: read.commit(root)}
                pairs = []
                for stage in later:
                    built[stage.name] = runner.rebuild(stage, built)
                    old = snapshot.tables(stage.name)
                    new = Tables(root, tuple(built[stage.name].output.files))
                    tolerances = stage.l1_tolerances(stage.visible_settings(settings))
                    pairs += [TablePair(old[t], new[t], tolerances) for t in stage.writes]
                return list(filter(None, runner.executor.map(difference, pairs)))
        finally:
            root.delete_folder("")
