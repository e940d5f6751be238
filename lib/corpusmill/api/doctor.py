"""Trying out everything that a build needs: on this machine, at a root, and on a cluster."""

import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version

import pyarrow as pa

from corpusmill.engine.cluster_executor import ClusterExecutor
from corpusmill.engine.connect_executor import ConnectExecutor
from corpusmill.engine.connect_session import connect_target
from corpusmill.engine.interrupts import time_limit
from corpusmill.engine.java import java_version
from corpusmill.engine.preflight import check_executors, unseen
from corpusmill.engine.resources import LIBRARIES_BYTES
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.spark_session import require_pyspark
from corpusmill.engine.start import open_executor
from corpusmill.engine.submit import submit
from corpusmill.errors import CorpusmillError
from corpusmill.io.locations import absolute
from corpusmill.io.spool import spill_folder
from corpusmill.pipeline import dag
from corpusmill.pipeline.settings import Settings
from corpusmill.store.probe import ExpiringCredentials, probes, trial_name
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import Storage, storage_at
from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import Tokenizer

Check = tuple[str, Callable[[], str]]
"""A name, and a function that says what it found or raises what is wrong."""


def diagnose(settings: Settings, root: str | None, remote: str | None, wait_seconds: int) -> Json:
    """Each check in turn, up to the first that the later ones cannot do without."""
    storage = storage_at(absolute(root), settings[StorageSettings].endpoint) if root else None
    with ExitStack() as cleanup:
        checks = [*_local_checks(remote), *_root_checks(storage)]
        checks += _Cluster(settings[SparkSettings], remote, wait_seconds, cleanup).checks(storage)
        return outcome_of(checks)


def diagnose_submitted(options: Sequence[str], arguments: Sequence[str]) -> Json:
    """The same under spark-submit with these `options`. `arguments` are those of `doctor`."""
    found: Json = {}

    def run() -> str:
        found.update(submit(options, ["doctor", "--json", *arguments]))
        return "done"

    here = outcome_of([("java", java_version), ("spark-submit", run)])
    return found or here


def outcome_of(checks: Sequence[Check]) -> Json:
    results: list[Json] = []
    for name, check in checks:
        try:
            results.append({"check": name, "ok": True, "detail": check()})
        except CorpusmillError as error:
            results.append({"check": name, "ok": False, "detail": str(error)})
            if not isinstance(error, ExpiringCredentials):
                break
    return {"ok": all(each["ok"] for each in results), "checks": results}


def _local_checks(remote: str | None) -> Iterator[Check]:
    yield "python", platform.python_version
    yield "packages", _packages
    if not str(connect_target(remote)).startswith("sc://"):
        yield "java", java_version


def _packages() -> str:
    versions = {name: version(name) for name in ("corpusmill", "pyarrow", "numpy", "numba")}
    versions["pyspark"] = require_pyspark()
    return ", ".join(f"{name} {found}" for name, found in versions.items())


def _root_checks(storage: Storage | None) -> list[Check]:
    return list(probes(storage).items()) if storage else []


class _Cluster:
    """The first check starts the executor that the later ones use."""

    _executor: ClusterExecutor

    def __init__(
        self, settings: SparkSettings, remote: str | None, wait_seconds: int, cleanup: ExitStack
    ) -> None:
        self._settings, self._remote = settings, remote
        self._wait_seconds, self._cleanup = wait_seconds, cleanup

    def checks(self, storage: Storage | None) -> Iterator[Check]:
        yield "spark", self._start
        yield "slots", self._slots
        yield "memory", self._memory
        yield "shuffle", self._shuffle
        if storage:
            yield "tasks at the root", partial(self._root, storage)

    def _start(self) -> str:
        too_late = CorpusmillError(
            f"no task ran within {self._wait_seconds} s. The cluster may be full, or have no "
            "machine with the cores and memory of one executor. Give a longer --wait if it is slow."
        )
        with time_limit(self._wait_seconds, too_late):
            executor = self._cleanup.enter_context(open_executor(self._settings, self._remote))
            assert isinstance(executor, ClusterExecutor)
            self._executor = executor
            usual = (stage for stage in dag.stages().values() if stage.runs == "by default")
            libraries = {name for stage in usual for name in stage.libraries}
            check_executors(executor, None, sorted(libraries))
        if executor.map(_count_tokens, ["Three short words."]) != [3]:
            raise CorpusmillError("a compiled kernel gave a wrong result in a task")
        kind = "DataFrames" if isinstance(executor, ConnectExecutor) else "RDDs"
        master = executor.resources.master or "a serverless platform"
        return f"a task ran a compiled kernel on {master}, through {kind}"

    def _slots(self) -> str:
        detail = f"work is cut for {self._executor.slots}"
        return detail + (", and executors come and go" * self._executor.resources.is_elastic)

    def _memory(self) -> str:
        if shortfall := self._executor.shortfall():
            raise CorpusmillError(shortfall)
        budget_mb, libraries_mb = self._executor.budget_bytes >> 20, LIBRARIES_BYTES >> 20
        return f"a task has a budget of {budget_mb} MB, and {libraries_mb} MB for its libraries"

    def _shuffle(self) -> str:
        tasks = range(3)
        received = self._executor.shuffle(partial(_to_each, tasks), tasks, _sorted, len(tasks))
        if received != [list(tasks)] * len(tasks):
            raise CorpusmillError("a shuffle lost or misplaced messages")
        [free_bytes] = self._executor.map(_free_for_spills, [None])
        return f"messages arrive, and a task has {free_bytes / 1e9:.0f} GB to spill to"

    def _root(self, storage: Storage) -> str:
        """Executors have credentials and mounts of their own."""
        [found] = self._executor.map(_probe, [storage])
        if failed := [check["detail"] for check in found["checks"] if not check["ok"]]:
            raise CorpusmillError(f"on an executor: {failed[-1]}")
        with trial_name(storage) as name:
            storage.overwrite(name, b"\n")
            if self._executor.map(storage.read, [name]) == [None]:
                raise unseen(storage)
        return "an executor passes the root's checks too, and sees what the driver writes"


def _count_tokens(text: str) -> int:
    return len(Tokenizer(TextSettings()).tokenize(pa.array([text])).codes)


def _to_each(partitions: range, sender: int) -> list[tuple[int, int]]:
    return [(partition, sender) for partition in partitions]


def _sorted(_: int, senders: Iterator[int]) -> list[int]:
    return sorted(senders)


def _free_for_spills(_: None) -> int:
    with tempfile.TemporaryFile(dir=spill_folder()):
        return shutil.disk_usage(spill_folder()).free


def _probe(storage: Storage) -> Json:
    return outcome_of(_root_checks(storage))
