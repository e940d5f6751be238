"""The slowest task against the median, with a word in every document and one much-linked page."""

from statistics import median

import corpusmill
from corpusmill.pipeline.dag import DEFAULT_STAGES
from tests.benchmarks.growth import corpus
from tests.benchmarks.product import build_in_turn
from tests.generated import Shape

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
    _, *builds = build_in_turn(warm_up, *[skewed] * bench.runs, with_tasks=True)

    built = corpusmill.open(skewed["out"])
    assert built.term("ba")["df"] > pages and built.degrees()["in"]["max"] == pages
    print(f"The slowest task over the median, in each step of {TASKS} tasks or more:")
    for stage in DEFAULT_STAGES:
        ratios = []
        for runs in zip(*(each.steps[stage] for each in builds), strict=True):
            if len(runs[0].task_seconds) >= TASKS:
                ratios.append(median(max(r.task_seconds) / median(r.task_seconds) for r in runs))
        print(f"{stage:14}", *(f"{ratio:.1f}" for ratio in ratios))
