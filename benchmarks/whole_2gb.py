"""The commands of `whole`, on 2 GB of generated text."""

from dataclasses import replace

from benchmarks.generated import Shape, generate
from benchmarks.harness import alone
from benchmarks.whole import compare


def run(bench):
    shape = replace(Shape.of_size(20e6 if bench.small else 2e9), links_each=0)
    source, _ = alone(generate, bench.work, shape)
    compare(bench, source)
