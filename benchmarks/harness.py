"""What the benchmarks share: running a side on its own, and the table of figures."""

import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks.usage import Memory

OURS = "corpusmill"


@dataclass(frozen=True)
class Figure:
    seconds: float
    peak_bytes: int = 0
    shuffled_bytes: int = 0
    output_bytes: int = 0
    stages: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Bench:
    data: str
    work: str
    runs: int
    small: bool
    figures: dict = field(default_factory=dict)

    @property
    def corpus(self):
        return f"{self.data}/{'nfcorpus' if self.small else 'enwiki'}"

    def add(self, work, side, figure):
        self.figures.setdefault(work, {}).setdefault(side, []).append(figure)

    def table(self):
        """The ratio is how many times as long a side takes as corpusmill does."""
        heads = ("median s", "spread", "ratio", "peak MB", "shuffle MB", "output MB")
        for work, sides in self.figures.items():
            yield f"{work:34}" + "".join(f"{head:>13}" for head in heads)
            times = {side: [run.seconds for run in runs] for side, runs in sides.items()}
            for side, runs in sides.items():
                own = times[side]
                cells = [f"{median(own):.1f}", f"{min(own):.1f}-{max(own):.1f}"]
                cells.append(f"{median(own) / median(times.get(OURS, own)):.2f}")
                for name in ("peak_bytes", "shuffled_bytes", "output_bytes"):
                    size = median(getattr(run, name) for run in runs)
                    cells.append(f"{size / 1e6:,.0f}" if size else "-")
                stages = (f"{s} {median(r.stages[s] for r in runs):.1f}" for s in runs[0].stages)
                yield f"  {side:32}{''.join(f'{cell:>13}' for cell in cells)}  {', '.join(stages)}"


def alone(function, *arguments):
    """In a process of its own, so that each side gets a JVM set up for it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def watched(function, *arguments):
    """As `alone`, with the memory of that process and those below it."""
    with Memory() as memory:
        return alone(function, *arguments), memory


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def taking_turns(searches, queries):
    """The seconds of each query, with the systems taking turns a hundred queries at a time."""
    seconds = {name: [] for name in searches}
    for first in range(0, len(queries), 100):
        for name, search in searches.items():
            for query in queries[first : first + 100]:
                started = time.perf_counter()
                search(query)
                seconds[name].append(time.perf_counter() - started)
    return seconds


def program(*arguments, output=None, **options):
    """A whole program, with its start-up. Also returns what it printed."""
    with Memory() as memory:
        seconds, done = timed(subprocess.run, arguments, capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{arguments[0]} failed:\n{done.stderr[-3000:]}")
    return Figure(seconds, memory.peak(), 0, size_bytes(output) if output else 0), done.stdout


def command(*arguments, output=None):
    return program(sys.executable, "-m", "corpusmill", *arguments, output=output)[0]


def size_bytes(*paths):
    files = (file for path in map(Path, paths) for file in (path, *path.rglob("*")))
    return sum(file.stat().st_size for file in files if file.is_file())


def figure_of(seconds, steps, memory, output_bytes, stages=None):
    return Figure(
        seconds,
        memory.peak(spans=[step.span for step in steps]),
        sum(step.shuffled_bytes for step in steps),
        output_bytes,
        stages or {},
    )
