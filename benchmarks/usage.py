"""What a run used: memory by process, and tasks and shuffles as Spark recorded them."""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import psutil

from corpusmill.engine import daemon

_SAMPLE_SECONDS = 0.2


class Memory:
    """Samples the resident bytes of every process below this one, while its block runs."""

    def __init__(self):
        self._samples, self._done = [], threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *failure):
        self._done.set()
        self._thread.join()

    def _watch(self):
        roles = {}
        while not self._done.wait(_SAMPLE_SECONDS):
            sizes = defaultdict(list)
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    key = process.pid, process.name()
                    roles[key] = roles.get(key) or _role(process)
                    sizes[roles[key]].append(process.memory_info().rss)
            peaks = {role: max(each) for role, each in sizes.items()}
            self._samples.append((time.time(), peaks | {"all": sum(map(sum, sizes.values()))}))

    def peak(self, role="all", spans=((0, float("inf")),)):
        """Of all together, or of the largest `task`, `java` or `driver` process."""
        within = (sizes for at, sizes in self._samples if any(a <= at <= b for a, b in spans))
        return max((sizes.get(role, 0) for sizes in within), default=0)


def _role(process):
    if process.name() == "java":
        return "java"
    return "task" if is_worker(process) else "driver"


def is_worker(process):
    return any(word in ("pyspark.daemon", daemon.__name__) for word in process.cmdline())


@dataclass(frozen=True)
class Step:
    """One of Spark's own stages."""

    span: tuple[float, float]
    shuffled_bytes: int
    blocks_read: int
    task_seconds: list[float]


def steps_by_label(context, since=0, with_tasks=False):
    """The steps that have run since then, under the last word of their job's description."""
    context._jsc.sc().listenerBus().waitUntilEmpty()
    store, steps = context._jsc.sc().statusStore(), defaultdict(list)
    listed = context._jvm.scala.collection.JavaConverters.seqAsJavaList
    for job in reversed(list(listed(store.jobsList(None)))):
        if job.submissionTime().get().getTime() / 1e3 < since or job.description().isEmpty():
            continue
        for stage in map(store.lastStageAttempt, sorted(listed(job.stageIds()))):
            if stage.status().toString() != "COMPLETE" or _before(stage, job):
                continue
            tasks = listed(store.taskList(stage.stageId(), 0, 10**6)) if with_tasks else []
            ends = stage.submissionTime(), stage.completionTime()
            step = Step(
                tuple(end.get().getTime() / 1e3 for end in ends),
                stage.shuffleWriteBytes(),
                stage.shuffleLocalBlocksFetched() + stage.shuffleRemoteBlocksFetched(),
                [task.duration().get() / 1e3 for task in tasks],
            )
            steps[job.description().get().split()[-1]].append(step)
    return dict(steps)


def _before(stage, job):
    """A job also lists the stages of earlier jobs whose shuffles it reads."""
    return stage.submissionTime().get().getTime() < job.submissionTime().get().getTime()
