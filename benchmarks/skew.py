"""The slowest task against the median, with a word in every document and one much-linked page."""

from statistics import median
from unittest.mock import patch

import corpusmill
from benchmarks.generated import Shape
from benchmarks.growth import corpus
from benchmarks.harness import alone
from benchmarks.product import build_here
from corpusmill.pipeline.dag import default_stages

TASKS = 32


def run(bench):
    pages, budget = (10_000, "1MB") if bench.small else (1_000_000, "64MB")
    cuts = {"spark": {"partitions": TASKS + 4, "task_memory": budget}, "graph": {"blocks": TASKS}}
    steps = {stage: {"iterations": 2} for stage in ("pagerank", "hits")}
    warm_up = corpus(bench.work, "warm-up", Shape(pages // 100), **steps, spark={"partitions": 4})
    warm_up["settings"]["graph"] = {"blocks": 4}
    skewed = corpus(
        bench.work, "skewed", Shape(pages + 1, 40, 30, hub_links=pages), **cuts, **steps
    )
    _, *builds = alone(build_in_many_tasks, [warm_up, *[skewed] * bench.runs])

    built = corpusmill.open(skewed["out"])
    assert built.term("ba")["df"] > pages and built.degrees()["in"]["max"] == pages
    print(f"The slowest task over the median, in the worst step of {TASKS} tasks or more:")
    for stage in default_stages():
        ratios = [worst_step(steps[stage]) for _, steps in builds]
        print(f"{stage:14}{median(ratios):5.1f}  ({min(ratios):.1f}-{max(ratios):.1f})")


def build_in_many_tasks(builds):
    """On few cores items share a task, which would hide a slow one."""
    with patch("corpusmill.engine.executor._TASKS_PER_SLOT", TASKS):
        return build_here(builds, with_tasks=True)


def worst_step(steps):
    """Steps cannot be paired across runs, since iterations are saved by the clock."""
    wide = (step.task_seconds for step in steps if len(step.task_seconds) >= TASKS)
    return max(max(seconds) / median(seconds) for seconds in wide)
