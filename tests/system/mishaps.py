"""The command line, with one thing made to happen at an exact moment.

python mishaps.py MISHAP ARGUMENT COMMAND...
"""

import os
import signal
import sys
import time
from pathlib import Path

import psutil
from pyspark import TaskContext

from corpusmill.cli import main
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.pipeline.runner import Runner
from corpusmill.store.snapshot import Snapshot


def before(owner, name, action):
    """Makes each call of the method run the action first, with the same arguments."""
    method = getattr(owner, name)

    def wrapped(*arguments):
        action(*arguments)
        return method(*arguments)

    setattr(owner, name, wrapped)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def kill_driver(moment):
    """Around publishing, or in a stage as soon as one of its jobs has written to a table."""

    def watch(runner, stage, *_):
        if stage.name == moment:
            tables, collect = Path(runner.storage.location, "tables"), SparkExecutor._collect
            known = set(tables.rglob("*.parquet"))

            def collect_or_die(*arguments):
                results = collect(*arguments)
                return results if set(tables.rglob("*.parquet")) <= known else die()

            SparkExecutor._collect = collect_or_die

    publish = Snapshot.publish
    if moment == "before-publishing":
        Snapshot.publish = die
    elif moment == "after-publishing":
        Snapshot.publish = lambda snapshot: die(publish(snapshot))
    else:
        before(Runner, "run_stage", watch)


def kill_executor(note):
    """The first task to finish a shuffle kills the executor that runs it, before it reports."""
    shuffle, submitter = SparkExecutor.shuffle, os.getppid()

    def shuffle_with_a_loss(spark, produce, items, consume, *more):
        def consume_and_kill(index, messages):
            result, ancestors = consume(index, messages), psutil.Process().parents()
            executor = next(process for process in ancestors if process.name() == "java")
            if submitter in [p.pid for p in executor.parents()] and not os.path.lexists(note):
                try:
                    os.symlink(str(executor.pid), note)
                except FileExistsError:
                    return result
                executor.kill()
            return result

        return shuffle(spark, produce, items, consume_and_kill, *more)

    SparkExecutor.shuffle = shuffle_with_a_loss


def fail_tasks(stages):
    """In these stages, the last task of each job does all its work, and fails the first time."""
    collect = SparkExecutor._collect

    def collect_with_a_failure(spark, results):
        last = results.getNumPartitions() - 1

        def fail_once(index, finished):
            finished = list(finished)
            if index == last and TaskContext.get().attemptNumber() == 0:
                raise OSError("a passing fault")
            return finished

        return collect(spark, results.mapPartitionsWithIndex(fail_once))

    def choose(_, stage, *__):
        SparkExecutor._collect = (
            collect_with_a_failure if stage.name in stages.split(",") else collect
        )

    before(Runner, "run_stage", choose)


def race(folder):
    """Two writers wait for one another in this folder, and then publish at once."""

    def meet(_):
        Path(folder, str(os.getpid())).touch()
        wait_until(lambda: len(os.listdir(folder)) == 2)

    before(Snapshot, "publish", meet)


if __name__ == "__main__":
    mishap, argument, *command = sys.argv[1:]
    mishaps = {f.__name__: f for f in (kill_driver, kill_executor, fail_tasks, race)}
    mishaps[mishap.replace("-", "_")](argument)
    main(command)
