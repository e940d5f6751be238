"""What the number of segments costs: a root of 20,000 tiny ones against a root of 8."""

import json
import random
import resource
import sys
from pathlib import Path
from statistics import median

import corpusmill
from benchmarks.harness import alone, command, timed
from corpusmill.corpus import segments

SEGMENT_BYTES, DOCUMENTS_IN_A_SEGMENT = 2048, 4
WORDS = [f"word{number}" for number in range(2000)]
QUERY = " ".join(WORDS[:5])


def write_documents(path, numbers, words, line_bytes=0):
    draw = random.Random(path.name)
    with path.open("w") as file:
        for number in numbers:
            text = " ".join(WORDS[:5] + draw.choices(WORDS, k=words))
            print(json.dumps({"id": f"d{number}", "text": text}).ljust(line_bytes - 1), file=file)


def in_tiny_segments(name, *arguments, **options):
    """The seconds and result of a build or a refresh, and the peak of the driver's Python.

    A small `spark.task_memory` would cut segments as small, but starve every shuffle.
    """
    segments.LARGEST_SEGMENT_BYTES = SEGMENT_BYTES
    seconds, result = timed(getattr(corpusmill, name), *arguments, stages="idf", **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, result, peak * (1 if sys.platform == "darwin" else 1024)


def sizes_in(root):
    return {path: path.stat().st_size for path in root.rglob("*") if path.is_file()}


def measure(bench, count):
    folder = Path(bench.work, str(count))
    inputs, root = folder / "input", folder / "root"
    inputs.mkdir(parents=True)
    documents = range(count * DOCUMENTS_IN_A_SEGMENT)
    write_documents(inputs / "a.jsonl", documents, 30, SEGMENT_BYTES // DOCUMENTS_IN_A_SEGMENT)
    build_seconds, _, build_peak = alone(in_tiny_segments, "build", inputs, root)

    before = sizes_in(root)
    write_documents(inputs / "b.jsonl", documents[:: len(documents) // 10][:10], 5)
    refresh_seconds, refreshed, refresh_peak = alone(in_tiny_segments, "refresh", root)
    assert refreshed["changes"]["replaced"] == 10
    written = {path: size for path, size in sizes_in(root).items() if path not in before}
    in_tables = sum(size for path, size in written.items() if path.is_relative_to(root / "tables"))

    def seconds_of(*arguments):
        return median(command(*arguments).seconds for _ in range(bench.runs))

    return {
        "segments": corpusmill.open(root).status()["segments"],
        "table files": sum(path.suffix == ".parquet" for path in before),
        "build, s": build_seconds,
        "build, driver MB": build_peak / 1e6,
        "refresh of ten, s": refresh_seconds,
        "refresh, driver MB": refresh_peak / 1e6,
        "refresh, metadata kB": (sum(written.values()) - in_tables) / 1e3,
        "refresh, tables kB": in_tables / 1e3,
        "status, s": seconds_of("status", root),
        "cold search, s": seconds_of("search", root, QUERY),
    }


def run(bench):
    few, many = (measure(bench, count) for count in (8, 100 if bench.small else 20_000))
    for name in few:
        print(f"{name:24}{few[name]:12,.2f}{many[name]:12,.2f}{many[name] / few[name]:10,.2f}x")
