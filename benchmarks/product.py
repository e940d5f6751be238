"""The product's side of a benchmark, with the Spark that the command would start."""

import shutil
import time
from dataclasses import dataclass

import corpusmill
from benchmarks.harness import figure_of, watched
from benchmarks.usage import Memory, steps_by_label
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor


@dataclass(frozen=True)
class Built:
    stages: dict
    steps: dict
    memory: Memory

    def figure(self, *names):
        seconds = {name: self.stages[name]["seconds"] for name in names}
        steps = [step for name in names for step in self.steps[name]]
        size = sum(self.stages[name]["bytes"] for name in names)
        return figure_of(sum(seconds.values()), steps, self.memory, size, seconds)


def build_in_turn(*builds):
    """As `build_here`, in a process of its own whose memory is watched."""
    results, memory = watched(build_here, builds)
    return [Built(*result, memory) for result in results]


def build_here(builds, with_tasks=False):
    """Return the stages and steps of each build, given as the arguments of `corpusmill.build`.

    Small ones come first, to load the kernels. So that a stage's time is all its own, stages run
    in turn, and none is fused with another.
    """
    results = []
    with open_executor(SparkSettings()) as cluster:
        for arguments in builds:
            shutil.rmtree(arguments["out"], ignore_errors=True)
            settings = arguments.get("settings", {}) | {"spark.concurrent_stages": 1}
            arguments = arguments | {"settings": settings}
            started, stages = time.time(), {}
            leaders = ("ingest", "tokenize") if arguments.get("inputs") else ("ingest",)
            for wanted in (*leaders, arguments.pop("stages", None)):
                stages = corpusmill.build(**arguments, stages=wanted)["stages"] | stages
            results.append((stages, steps_by_label(cluster.context, started, with_tasks)))
    return results
