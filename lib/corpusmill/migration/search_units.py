"""Format 1 searched segments through a directory. Their units are merged here, in this process."""

from dataclasses import replace

from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.index.tables import POSITIONS
from corpusmill.pipeline import dag
from corpusmill.pipeline.context import PreviousBuild, StageContext
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Manifest, Output, content_fingerprint, find_manifest
from corpusmill.store.runs import new_run_id
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table
from corpusmill.store.table_set import Tables

_BUDGET_BYTES = 512 << 20


class IndexUpgrade:
    """Give it the snapshots in order, so that each shares the units of the one before."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._previous: PreviousBuild | None = None

    def index(self, index: Manifest, tokenize: Manifest, ingest: Manifest) -> Manifest:
        """Without `posting_blocks`. Each segment is recorded as done, for the next refresh."""
        stage = dag.stages()["index"]
        upgraded = _as_current(index, stage, _files_of(stage.writes, index))
        context = self._context(stage, upgraded, tokenize, ingest)
        written = Tables(self._storage, tuple(upgraded.output.files)).by_part()
        segments = segments_with(context.inputs, DOCUMENTS)
        context.map_segments(lambda segment: Output(list(written[segment.name].files)), segments)
        return upgraded.commit(self._storage)

    def idf(self, idf: Manifest, index: Manifest, ingest: Manifest) -> Manifest:
        """With units in place of the directory. Its counts stay as they are."""
        from corpusmill.index.units.update import update_units  # only a migration needs numba

        stage = dag.stages()["idf"]
        counts = _as_current(idf, stage, _files_of(stage.writes, idf))
        positions = content_fingerprint(_files_of((POSITIONS,), index))
        counts.cache_key["inputs"] = idf.cache_key["inputs"] | {POSITIONS.name: positions}
        context = replace(self._context(stage, counts, index, ingest), previous=self._previous)
        upgraded = find_manifest(self._storage, stage.name, counts.cache_key)
        if upgraded is None:
            units = update_units(context, erase=True)
            context.scratch.delete_folder("")
            stats = {"documents": idf.output.stats["documents"], **units.stats}
            output = Output([*units.files, *counts.output.files], stats)
            upgraded = replace(counts, output=output).commit(self._storage)
        tables = Tables(self._storage, (*upgraded.output.files, *context.inputs.files))
        self._previous = PreviousBuild(tables, upgraded)
        return upgraded

    def _context(self, stage: Stage, own: Manifest, *earlier: Manifest) -> StageContext:
        return StageContext(
            stage=stage.name,
            executor=InlineExecutor(_BUDGET_BYTES),
            storage=self._storage,
            scratch=self._storage.within(f"scratch/{new_run_id()}"),
            inputs=Tables(self._storage, tuple(_files_of(stage.reads, *earlier))),
            cache_key=own.cache_key,
        )


def _as_current(manifest: Manifest, stage: Stage, files: list[DataFile]) -> Manifest:
    cache_key = manifest.cache_key | {"version": stage.version}
    return Manifest(stage.name, cache_key, Output(files, manifest.output.stats), manifest.seconds)


def _files_of(tables: tuple[Table, ...], *manifests: Manifest) -> list[DataFile]:
    """Table by table, as a stage gets its inputs."""
    files = [file for manifest in manifests for file in manifest.output.files]
    return [file for table in tables for file in files if file.table == table.name]
