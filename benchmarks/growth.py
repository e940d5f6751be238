"""Time, memory and space of each default stage on 200 MB and on 2 GB of generated text."""

from statistics import median

import corpusmill
from benchmarks.generated import Shape, generate
from benchmarks.harness import alone
from benchmarks.product import build_in_turn
from corpusmill.pipeline.dag import default_stages


def corpus(work, name, shape, **settings):
    """The arguments of its build."""
    text, links = alone(generate, f"{work}/{name}", shape)
    return {"inputs": text, "links": links, "out": f"{work}/{name}/root", "settings": settings}


def estimates(arguments):
    return {
        n: s["estimate"] for n, s in corpusmill.build(**arguments, dry_run=True)["stages"].items()
    }


def run(bench):
    size = 2e6 if bench.small else 200e6
    warm_up = corpus(bench.work, "warm-up", Shape.of_size(size / 20), spark={"partitions": 4})
    sizes = {n: corpus(bench.work, n, Shape.of_size(size * k)) for n, k in (("x1", 1), ("x10", 10))}
    expected, builds = alone(estimates, sizes["x10"]), {name: [] for name in sizes}
    for _ in range(bench.runs):
        for name, arguments in sizes.items():
            builds[name].append(build_in_turn(warm_up, arguments)[1])

    print(f"{'':14}{'seconds':>20}{'task MB':>13}{'at x10: output MB':>20}{'estimate':>9}", end="")
    print(f"{'shuffle MB':>12}{'scratch estimate':>18}")
    for stage in default_stages():
        less, more = (median(b.stages[stage]["seconds"] for b in runs) for runs in builds.values())
        tasks = [
            median(b.memory.peak("task", [s.span for s in b.steps[stage]]) for b in runs) / 1e6
            for runs in builds.values()
        ]
        figure, guess = builds["x10"][0].figure(stage), expected[stage]
        print(
            f"{stage:14}{less:6.1f}{more:7.1f}{more / less:6.1f}x{tasks[0]:7.0f}{tasks[1]:6.0f}"
            f"{figure.output_bytes / 1e6:20.0f}{guess['bytes'] / 1e6:9.0f}"
            f"{figure.shuffled_bytes / 1e6:12.0f}{guess['scratch_bytes'] / 1e6:18.0f}"
        )
    for role in ("task", "driver", "java"):
        less, more = (median(b.memory.peak(role) for b in runs) for runs in builds.values())
        print(f"peak of {role}: {less / 1e6:.0f} and {more / 1e6:.0f} MB, {more / less - 1:+.0%}")
    for name, arguments in sizes.items():
        tables = corpusmill.open(arguments["out"]).tables()
        counted = ("documents", "tokens", "vocabulary", "edges", "ngrams_3", "cooccurrence")
        rows = ", ".join(f"{tables[table]['rows']:,} {table}" for table in counted)
        print(f"{name}: {rows}; {sum(len(t['files']) for t in tables.values()):,} files")
