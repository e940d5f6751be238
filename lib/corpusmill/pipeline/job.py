"""A job is work whose result goes to the user and not into a root, such as scoring or training.

It runs as a stage does. Its storage is a hidden work folder beside its output, which stays after a
failure, so that the same command goes on from the parts that are finished.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any, Generic

from corpusmill.engine.executor import Result
from corpusmill.errors import InputError
from corpusmill.io.outputs import failures_of_writing
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.runner import Runner
from corpusmill.pipeline.settings import Settings
from corpusmill.store.delivery import undo_delivery
from corpusmill.store.layout import MARKER
from corpusmill.store.leases import hold
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables
from corpusmill.version import __version__


@dataclass(frozen=True, kw_only=True)
class Job(Generic[Result]):
    """The work of a job, and the folder in which it keeps its parts."""

    name: str
    work: Storage
    """The work folder, which no other job can use meanwhile."""
    config: Json
    """What all its parts depend on."""
    run: Callable[[StageContext], Result]
    """The function that does the work, and moves the result out of the work folder."""
    reads: Sequence[Storage] = ()
    """Roots and model folders. `gc` leaves these roots alone while the job runs."""
    java_computes: bool = False


def run_job(job: Job[Result], settings: Settings, spark: Any) -> Result:
    """Run a job. Its work folder is removed when it succeeds, or when its input is at fault."""
    work, cache_key = job.work, job.config | {"version": __version__}
    runner = Runner(work, settings, spark, java_computes=job.java_computes, what="output")
    folder = replace(work, location=work.location.rpartition("/")[0])
    with failures_of_writing(folder.location):
        try:
            with runner, ExitStack() as leases:
                runner.take_lease(exclusive=True)
                undo_delivery(work, folder)
                for root in job.reads:
                    if root.read(MARKER) is not None:
                        with suppress(OSError):  # it may be read-only to this user
                            leases.enter_context(hold(root, "writer"))
                with runner.context_for(job.name, cache_key, Tables(work, ())) as context:
                    result = job.run(context)
        except InputError:
            with suppress(OSError):
                work.delete_folder("")
            raise
        work.delete_folder("")
    return result
