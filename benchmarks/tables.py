"""What fields cost ingest, and what a DataFrame costs a build.

Both sides of each pair run in one Spark session, so that its start dilutes neither ratio.
"""

import random
import shutil
import time
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.parquet as pq

import corpusmill
from tests.support.roots import jsonl, read_jsonl

_PASSAGE_WORDS = 60
_FILES = 4


def small_fields(draw):
    return {
        "dump": f"CC-MAIN-2024-{draw.randrange(50):02}",
        "licence": draw.choice(["cc-by", "cc0", None]),
        "lang": "en",
        "lang_score": draw.random(),
        "quality": round(draw.random(), 3),
        "token_count": draw.randrange(5000),
        "hash": draw.getrandbits(63),
        "is_adult": draw.random() < 0.1,
        "tags": draw.sample(["news", "wiki", "blog", "forum"], 2),
        "source": {"name": "crawl", "shard": draw.randrange(1000)},
    }


def passages(records):
    for record in records:
        words = record["text"].split(" ")
        for start in range(0, len(words), _PASSAGE_WORDS):
            text = " ".join(words[start : start + _PASSAGE_WORDS])
            yield {"id": f"{record['id']}#{start}", "text": text}


def write(folder, records, format):
    folder.mkdir()
    for number in range(_FILES):
        some, path = records[number::_FILES], folder / f"{number}.{format}"
        if format == "jsonl":
            path.write_bytes(jsonl(some))
        else:
            pq.write_table(pa.Table.from_pylist(some), path, row_group_size=len(some) // 8 + 1)
    return folder


def in_turns(title, runs, root, sides, **options):
    """Each side is a function that gives the input. The first pair only warms up."""
    seconds, counts = [[], []], set()
    for run in range(runs + 1):
        for side in (run % 2, 1 - run % 2):
            shutil.rmtree(root, ignore_errors=True)
            started = time.perf_counter()
            counts.add(corpusmill.build(sides[side](), root, **options)["documents"])
            seconds[side].append(time.perf_counter() - started)
    (documents,) = counts
    ratios = [ours / plain for ours, plain in zip(*seconds, strict=True)][1:]
    ours, plain = (median(each[1:]) for each in seconds)
    print(
        f"{title}, {documents:,} documents: {ours:.2f} s against {plain:.2f} s; the median of "
        f"{runs} ratios is {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        flush=True,
    )


def run(bench):
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false")
    spark = spark.config("spark.ui.showConsoleProgress", "false").getOrCreate()
    work, draw = Path(bench.work), random.Random(1)
    files = sorted(Path(bench.corpus).glob("corpus*" if bench.small else "*"))
    records = [record for file in files for record in read_jsonl(file)]
    articles = [
        {"id": str(n), "text": record["text"]}
        for n, record in enumerate(records)
        if record["text"].strip()
    ]
    for name, plain in (("articles", articles), ("passages", list(passages(articles)))):
        rich = [record | small_fields(draw) for record in plain]
        for format in ("jsonl", "parquet"):
            folders = [
                write(work / f"{name}-{format}-{side}", some, format)
                for side, some in enumerate((rich, plain))
            ]
            sides = [folder.absolute for folder in folders]
            title = f"ingest of {name} in {format}, with ten fields and without"
            in_turns(title, bench.runs, work / "root", sides, stages="ingest", spark=spark)
    folder = work / "articles-parquet-0"
    sides = [lambda: spark.read.parquet(str(folder)), folder.absolute]
    for stages in (None, "ingest"):
        title = f"{stages or 'default build'} from a DataFrame and from its files"
        in_turns(title, bench.runs, work / "root", sides, stages=stages, spark=spark)
    spark.stop()
