"""Time a refresh beside a rebuild, and queries after many refreshes beside a fresh build."""

import random
import time
from pathlib import Path
from statistics import median

import psutil

import corpusmill
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor
from tests.support.roots import jsonl, read_jsonl


def write(path, records):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(jsonl(records))
    return path


def measured(run):
    """Seconds of each stage, and the bytes that the Python workers read and the stages wrote."""

    def read_bytes():
        workers = [p for p in psutil.Process().children(recursive=True) if "python" in p.name()]
        return sum(worker.io_counters().read_chars for worker in workers)

    before, stages = read_bytes(), run()["stages"]
    return {name: step.get("seconds", 0) for name, step in stages.items()}, read_bytes() - before


def size_bytes(root):
    return sum(path.stat().st_size for path in root.rglob("*.parquet"))


def query_seconds(roots, queries):
    """The median for each root, asking them in turn. No open corpus sees a query twice."""
    times = [[] for _ in roots]
    for _ in range(3):
        corpora = [corpusmill.open(root) for root in roots]
        for query in queries:
            for corpus, taken in zip(corpora, times, strict=True):
                started = time.perf_counter()
                corpus.search(query)
                taken.append(time.perf_counter() - started)
    return [median(taken) for taken in times]


def refresh_against_rebuild(work, records, copies):
    """Half a per cent of the documents get a new text, and as many are deleted."""
    ids = [f"{copy}-{record['id']}" for copy in range(copies) for record in records]
    for copy in range(copies):
        write(work / f"in/{copy}.jsonl", (r | {"id": f"{copy}-{r['id']}"} for r in records))
    draw = random.Random(1)
    touched = draw.sample(ids, len(ids) // 100)
    new = write(work / "day2/new.jsonl", (draw.choice(records) | {"id": id} for id in touched[::2]))
    (work / "delete.txt").write_text("\n".join(touched[1::2]))
    print(f"{sum(p.stat().st_size for p in (work / 'in').iterdir()) / 1e9:.2f} GB of text")
    for title, stages in (("ingest to idf", "idf"), ("all default stages", None)):
        root = work / title
        compare(title, work, root, stages, new)
        live = corpusmill.open(root).sql("SELECT id, file FROM documents").to_pydict()
        assert sorted(live["id"]) == sorted({*ids} - {*touched[1::2]})
        assert sum(file.endswith(new.name) for file in live["file"]) == len(touched[::2])


def compare(title, work, root, stages, new):
    runs = {
        "rebuild": lambda: corpusmill.build(work / "in", root, stages=stages),
        "refresh": lambda: corpusmill.refresh(root, new, delete=work / "delete.txt"),
    }
    totals, written = {}, 0
    for name, run in runs.items():
        seconds, read_bytes = measured(run)
        totals[name], new_bytes = sum(seconds.values()), size_bytes(root) - written
        written += new_bytes
        print(f"{name}: {title} {totals[name]:.1f} s;")
        print(f"  read {read_bytes / 1e6:,.0f} MB, wrote {new_bytes / 1e6:,.0f} MB; {seconds}")
    print(f"refresh / rebuild, {title}: {totals['refresh'] / totals['rebuild']:.1%}")


def queries_after_refreshes(work, records, refreshes):
    draw, aged, fresh = random.Random(2), work / "aged", work / "fresh"
    corpusmill.build(write(work / "days/000.jsonl", records).parent, aged, stages="idf")
    for day in range(1, refreshes + 1):
        changed = (draw.choice(records) | {"id": old["id"]} for old in draw.sample(records, 20))
        write(work / f"days/{day:03}.jsonl", changed)
        corpusmill.refresh(aged)
    latest = {r["id"]: r for day in sorted((work / "days").iterdir()) for r in read_jsonl(day)}
    corpusmill.build(write(work / "latest/all.jsonl", latest.values()), fresh, stages="idf")
    texts = [record["text"].split() for record in records if len(record["text"]) > 100]
    # With 50 queries, the ratio of the medians runs from 0.8 to 1.8 by which are drawn.
    queries = [" ".join(draw.sample(draw.choice(texts), 4)) for _ in range(1000)]
    old, new = corpusmill.open(aged), corpusmill.open(fresh)
    assert all(old.search(query) == new.search(query) for query in queries)
    slow, quick = query_seconds([aged, fresh], queries)
    print(
        f"query after {refreshes} refreshes {slow * 1e3:.2f} ms, fresh {quick * 1e3:.2f} ms", end=""
    )
    print(f": {slow / quick:.2f} times")


def run(bench):
    files = sorted(Path(bench.data, "enwiki").iterdir())[: 1 if bench.small else None]
    records = [r for file in files for r in read_jsonl(file)][: 200 if bench.small else None]
    with open_executor(SparkSettings()):
        # This goes first, and so leaves the workers warm for the other.
        queries_after_refreshes(Path(bench.work), records, 2 if bench.small else 365)
        refresh_against_rebuild(Path(bench.work), records, 2 if bench.small else 10)
