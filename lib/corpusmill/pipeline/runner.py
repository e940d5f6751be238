"""The one runner of stages and jobs: it holds the lease, starts the executor and clears scratch."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from corpusmill.engine.cluster_executor import ClusterExecutor
from corpusmill.engine.executor import Executor
from corpusmill.engine.preflight import check_executors
from corpusmill.engine.progress import working_on
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor
from corpusmill.errors import CorpusmillError
from corpusmill.pipeline import dag
from corpusmill.pipeline.build_input import BuildInput
from corpusmill.pipeline.cache_keys import input_files, input_fingerprints, stage_config_of
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.layout import MARKER
from corpusmill.store.leases import writing
from corpusmill.store.manifest import Manifest, Output
from corpusmill.store.records import Json, create_record
from corpusmill.store.runs import new_run_id
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables


class Runner:
    """The lease and the executor of one run, which a `with` block takes only once there is work.

    `storage` is a root, or the work folder of a job. `libraries` are the packages that executors
    must have at the driver's versions, and `what` is how an error names the storage.
    """

    def __init__(
        self,
        storage: Storage,
        settings: Settings,
        spark: Any,
        libraries: Iterable[str] = (),
        java_computes: bool = False,
        what: str = "root",
    ) -> None:
        self.storage, self.run_id = storage, new_run_id()
        self._settings, self._spark, self._java_computes = settings, spark, java_computes
        self._libraries, self._what = sorted(set(libraries)), what
        self._resources = ExitStack()
        self._has_lease = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        self._resources.__exit__(*failure)

    def take_lease(self, exclusive: bool = False) -> None:
        """Keep `gc` away until the run ends. With `exclusive`, no other writer may be at work."""
        if not self._has_lease:
            create_record(self.storage, MARKER, {})
            self._resources.enter_context(writing(self.storage, exclusive))
            self._has_lease = True

    @cached_property
    def executor(self) -> Executor:
        self.take_lease()
        self._resources.callback(self._clear_scratch)  # after Spark stops, when no task writes
        executor = self._resources.enter_context(
            open_executor(self._settings[SparkSettings], self._spark, self._java_computes)
        )
        if isinstance(executor, ClusterExecutor):
            check_executors(executor, self.scratch("check"), self._libraries, self._what)
        return executor

    def scratch(self, purpose: str) -> Storage:
        return self.storage.within(f"scratch/{self.run_id}/{purpose}")

    @contextmanager
    def context_for(self, name: str, cache_key: Json, inputs: Tables) -> Iterator[StageContext]:
        """The context of a stage or a job. Its scratch files last as long as the block."""
        with self.executor.labelled(f"corpusmill {name}"), working_on(name):
            yield StageContext(
                stage=name,
                executor=self.executor,
                storage=self.storage,
                scratch=self.scratch(name),
                inputs=inputs,
                cache_key=cache_key,
            )
        self._clear_scratch(name)

    @contextmanager
    def stage_context(
        self,
        stage: Stage,
        cache_key: Json,
        built: dict[str, Manifest],
        build_input: BuildInput | None = None,
    ) -> Iterator[StageContext]:
        """The context of a stage that starts from nothing. `built` has those that it reads from."""
        tables = input_files(stage, self._settings, built)
        files = tuple(file for files in tables.values() for file in files)
        declared = frozenset(table.name for table in stage.reads)
        inputs = Tables(self.storage, files, declared=declared or None)
        parents = dag.parents(stage.name, self._settings)
        with self.context_for(stage.name, cache_key, inputs) as context:
            yield replace(
                context,
                stats={name: built[name].output.stats for name in parents},
                corpus_wide=frozenset(t.name for t in stage.reads if t.part != "segment"),
                snapshot=self._queried_by(stage, built),
                build_input=None if stage.reads else build_input,
            )

    def run_stage(
        self,
        stage: Stage,
        cache_key: Json,
        built: dict[str, Manifest],
        build_input: BuildInput | None = None,
    ) -> Output:
        """Run a stage on its own, without a previous build and without fusing."""
        with self.stage_context(stage, cache_key, built, build_input) as context:
            return run_checked(stage, context, self._settings)

    def rebuild(self, stage: Stage, built: dict[str, Manifest]) -> Manifest:
        """Build a stage in a scratch root, from nothing but `built`."""
        cache_key = stage_config_of(stage, self._settings)
        cache_key["inputs"] = input_fingerprints(stage, self._settings, built)
        output = self.run_stage(stage, cache_key, built)
        return Manifest(stage.name, cache_key, output, 0).commit(self.storage)

    def _queried_by(self, stage: Stage, built: dict[str, Manifest]) -> Snapshot | None:
        """An unpublished snapshot of the stages that this one queries, if there are any."""
        settings = self._settings
        queried = (dag.lineage(each.stage, settings) for each in stage.dependencies(settings))
        manifests = {name: built[name].name for names in queried for name in names}
        snapshot = Snapshot(self.storage, 0, {}, {}, manifests, {}, [])
        return snapshot.knowing(built[name] for name in manifests) if manifests else None

    def _clear_scratch(self, purpose: str = "") -> None:
        with suppress(OSError):  # what is left is gc's to remove, and no reason to fail
            self.storage.delete_folder(f"scratch/{self.run_id}/{purpose}".removesuffix("/"))


def run_checked(stage: Stage, context: StageContext, settings: Settings) -> Output:
    """Run a stage and check its output: a slip must fail the build, and not a later query."""
    try:
        output = stage.run(context, stage.visible_settings(settings))
    except OSError as error:
        if not error.filename or str(error.filename).startswith(context.storage.location):
            raise
        raise CorpusmillError(f"the {stage.name} stage failed: {error}") from error
    if not isinstance(output, Output):
        raise CorpusmillError(f"the {stage.name} stage must return an Output, not {output!r:.60}")
    undeclared = {file.table for file in output.files} - {table.name for table in stage.writes}
    if undeclared:
        raise CorpusmillError(f"the {stage.name} stage must list {min(undeclared)} in `writes`")
    return output
