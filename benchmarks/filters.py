"""FineWeb's recipe beside datatrove's, and what a changed threshold costs beside a build."""

import shutil
import time
from itertools import islice
from pathlib import Path
from statistics import median

import corpusmill
from benchmarks.harness import timed
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor
from tests.support.quality_rules import chain_of, datatrove_verdict
from tests.support.roots import jsonl, read_jsonl

RULES = "gopher,c4,fineweb"
SETTINGS = {"filters.rules": RULES}


def run(bench):
    files = sorted(Path(bench.data, "enwiki").glob("*.jsonl*"))
    records = (record for file in files for record in read_jsonl(file))
    sample = list(islice(records, 0, None, 200 if bench.small else 8))
    beside_datatrove(bench, sample)
    changed_threshold(bench)


def beside_datatrove(bench, records):
    """One core each. datatrove has its texts in memory, and we read and write Parquet."""
    source, root = Path(bench.work, "sample.jsonl"), Path(bench.work, "sample")
    source.write_bytes(jsonl(record | {"known": "en"} for record in records))
    settings, chain = SETTINGS | {"input.language_field": "known"}, chain_of(RULES)

    def ours():
        shutil.rmtree(root, ignore_errors=True)
        built = corpusmill.build(source, root, stages="tokenize", settings=settings, spark=False)
        seconds = {name: stage["seconds"] for name, stage in built["stages"].items()}
        return seconds["signals"] + seconds["filter"], seconds["tokenize"]

    def theirs():
        return {str(r["id"]) for r in records if datatrove_verdict(chain, r["text"])[0]}

    ours(), datatrove_verdict(chain, records[0]["text"])  # both load their code
    runs = []
    for _ in range(bench.runs):
        seconds, expected = timed(theirs)
        runs.append((seconds, *ours()))
    peer, filtering, tokenizing = map(median, zip(*runs, strict=True))
    megabytes = sum(len(record["text"].encode()) for record in records) / 1e6
    dropped = set(corpusmill.open(root).view("dropped")["id"].to_pylist())
    print(
        f"{len(records):,} documents, {megabytes:.1f} MB. datatrove drops {len(expected):,},",
        end=" ",
    )
    print(f"and we decide otherwise on {len(dropped ^ expected):,}.")
    print(f"{'datatrove':28}{megabytes / peer:7.2f} MB/s")
    sides = {"signals + filter": filtering, "tokenize + signals + filter": filtering + tokenizing}
    for side, seconds in sides.items():
        print(f"{side:28}{megabytes / seconds:7.2f} MB/s, {peer / seconds:.0f} times as fast")


def changed_threshold(bench):
    """Whole calls in one Spark session, after a first pass that loads the kernels."""
    root, runs = Path(bench.work, "root"), []

    def build(settings):
        shutil.rmtree(root, ignore_errors=True)
        return timed(corpusmill.build, bench.corpus, root, stages="idf", settings=settings)[0]

    with open_executor(SparkSettings()):
        for _ in range(bench.runs + 1):
            plain, filtered = build({}), build(SETTINGS)
            started = time.perf_counter()
            corpusmill.refresh(root, settings={"filters.gopher_min_alphabetic": 0.7})
            runs.append((plain, filtered, time.perf_counter() - started))
    plain, filtered, change = map(median, zip(*runs[1:], strict=True))
    print(f"Through idf a build takes {plain:.1f} s, and with filters {filtered:.1f} s.")
    shares = f"{change / plain:.1%} and {change / filtered:.1%}"
    print(f"A changed threshold takes {change:.2f} s, which is {shares} of those.")
