"""A job is work whose result goes to the user and not into a root, such as scoring or training.

It runs as a stage does. Its storage is a hidden work folder beside its output, which stays after a
failure, so that the same command goes on from the parts that are finished.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from corpusmill.errors import InputError
from corpusmill.io.outputs import failures_of_writing
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.runner import Runner
from corpusmill.pipeline.settings import Settings
from corpusmill.store.layout import MARKER
from corpusmill.store.leases import hold
from corpusmill.store.manifest import Manifest, Output, content_fingerprint, find_manifest
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.version import __version__


@dataclass(frozen=True)
class Job:
    name: str
    config: Json
    """All that its result depends on, but for `inputs`."""
    run: Callable[[StageContext], Output]
    inputs: Tables | None = None


@contextmanager
def job_runner(
    work: Storage,
    settings: Settings,
    spark: Any,
    reads: Iterable[Storage] = (),
    java_computes: bool = False,
) -> Iterator[Runner]:
    """No other job can use `work` meanwhile, and `gc` leaves the roots that it `reads` alone.

    The work folder goes when the block ends well, or with an error that a rerun would repeat.
    """
    runner = Runner(work, settings, spark, java_computes=java_computes, what="output")
    with failures_of_writing(work.location.rpartition("/")[0]):
        try:
            with runner, ExitStack() as leases:
                runner.take_lease(exclusive=True)
                for root in reads:
                    if root.read(MARKER) is not None:
                        with suppress(OSError):  # it may be read-only to this user
                            leases.enter_context(hold(root, "writer"))
                yield runner
        except InputError:
            work.delete_folder("")
            raise
        work.delete_folder("")


def run_job(runner: Runner, job: Job) -> Output:
    """Its output in the work folder: that of an earlier run if one finished it, or a new one."""
    inputs = job.inputs or Tables(runner.storage, ())
    cache_key = job.config | {"version": __version__, "inputs": content_fingerprint(inputs.files)}
    if finished := find_manifest(runner.storage, job.name, cache_key):
        return finished.output
    with runner.step(job.name, cache_key, inputs) as context:
        output = job.run(context)
    return Manifest(job.name, cache_key, output, 0).commit(runner.storage).output
