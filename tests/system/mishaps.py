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
from corpusmill.engine.cluster_executor import ClusterExecutor
from corpusmill.engine.progress import running_stage
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.store.manifest import Manifest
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
    """Around publishing, or in a stage as soon as one of its jobs has written to a table.

    A stage whose work was fused with an earlier one's has no job, and dies before its manifest.
    """
    collect = SparkExecutor.run_steps

    def collect_or_die(*arguments):
        root = Path(sys.argv[sys.argv.index("refresh") + 1])
        known = set(root.glob("tables/**/*.parquet"))
        results = collect(*arguments)
        has_written = not set(root.glob("tables/**/*.parquet")) <= known
        return die() if has_written and running_stage.get() == moment else results

    publish = Snapshot.publish
    if moment == "before-publishing":
        Snapshot.publish = die
    elif moment == "after-publishing":
        Snapshot.publish = lambda snapshot: die(publish(snapshot))
    else:
        SparkExecutor.run_steps = collect_or_die
        before(Manifest, "commit", lambda manifest, *_: manifest.stage == moment and die())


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


def hold_a_task(folder):
    """In the first shuffle of `ngrams`, the second task waits for good, the first time.

    It links `held` to the id of its executor. Each task that gets through adds a line to `done`.
    """
    shuffle, held, done = ClusterExecutor.shuffle, Path(folder, "held"), Path(folder, "done")

    def shuffle_with_a_wait(cluster, produce, items, consume, *more):
        if running_stage.get() != "ngrams":
            return shuffle(cluster, produce, items, consume, *more)

        def wait_or_consume(index, messages):
            if index == 1 and not held.is_symlink():
                executor = next(p for p in psutil.Process().parents() if p.name() == "java")
                held.symlink_to(str(executor.pid))
                wait_until(lambda: not executor.is_running())
                os._exit(1)
            result = consume(index, messages)
            with done.open("a") as lines:
                print(index, file=lines)
            return result

        ClusterExecutor.shuffle = shuffle
        return shuffle(cluster, produce, items, wait_or_consume, *more)

    ClusterExecutor.shuffle = shuffle_with_a_wait


def fail_tasks(stages):
    """In these stages, the last task of each job does all its work, and fails the first time."""
    run_steps = SparkExecutor.run_steps

    def run_with_a_failure(spark, items, steps, partitions):
        def fail_once(task, values):
            finished = list(steps[-1](task, values))
            if task == partitions - 1 and TaskContext.get().attemptNumber() == 0:
                raise OSError("a passing fault")
            return finished

        last = fail_once if running_stage.get() in stages.split(",") else steps[-1]
        return run_steps(spark, items, [*steps[:-1], last], partitions)

    SparkExecutor.run_steps = run_with_a_failure


def race(folder):
    """Two writers wait for one another in this folder, and then publish at once."""

    def meet(_):
        Path(folder, str(os.getpid())).touch()
        wait_until(lambda: len(os.listdir(folder)) == 2)

    before(Snapshot, "publish", meet)


if __name__ == "__main__":
    mishap, argument, *command = sys.argv[1:]
    mishaps = {f.__name__: f for f in (kill_driver, kill_executor, hold_a_task, fail_tasks, race)}
    mishaps[mishap.replace("-", "_")](argument)
    main(command)
