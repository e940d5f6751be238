"""How far each default stage is from its floor, on one core and without Spark.

The floor is the time to decompress what the stage needs of its input, once, and to write its tables
from memory with the product's writer. No stage can be faster in the same formats.
"""

import os
import shutil
from pathlib import Path
from statistics import median

import pyarrow as pa

import corpusmill
from benchmarks.graphx import full_file
from benchmarks.harness import alone, timed
from corpusmill.pipeline import dag
from corpusmill.store.reader import forget_footers
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import storage_at
from corpusmill.store.syncing import sync_written
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter

ALL = None
BODIES = {"live": ["state"], "tokens": ALL, "sentences": ALL}
TEXT_STAGES = {
    "ingest": {},
    "tokenize": {"documents": ["title", "text"]},
    "index": {"dictionary": ["word"], "tokens": ALL, "sentences": ALL},
    "idf": {"live": ["state"], "terms": ALL, "postings": ALL, "positions": ALL, "lengths": ALL},
    "vocabulary": {"live": ["state"], "dictionary": ALL},
    "ngrams": BODIES | {"word_ids": ["id"]},
    "cooccurrence": BODIES | {"word_ids": ["id", "count"]},
    "ppmi": {"cooccurrence": ALL, "marginals": ALL},
}
"""For each stage, the columns that it needs of each table."""
GRAPH_STAGES = {
    "graph": {"links": ["source", "target"], "link_names": ["name"]},
    "pagerank": {"nodes": ["id"], "edges": ALL, "degrees": ["out_degree"]},
    "hits": {"nodes": ["id"], "edges": ALL},
    "adjacency": {"edges": ALL},
}
_CHUNK_BYTES = 1 << 20


def run(bench):
    corpus = Path(bench.corpus)
    files = [corpus / "corpus.jsonl.gz"] if bench.small else sorted(corpus.iterdir())
    heads = ("stage s", "read s", "write s", "floor s", "ratio")
    print(f"{'':14}" + "".join(f"{head:>10}" for head in heads))
    for stages, inputs, links in (TEXT_STAGES, files, []), (GRAPH_STAGES, [], [full_file(bench)]):
        runs = alone(measure, Path(bench.work), bench.runs, stages, inputs, links)
        for name in stages:
            own, reading, writing = map(median, zip(*(each[name] for each in runs), strict=True))
            cells = (own, reading, writing, reading + writing, own / (reading + writing))
            print(f"{name:14}" + "".join(f"{cell:10.2f}" for cell in cells))


def measure(work, runs, stages, inputs, links):
    """For each run and stage, its seconds and those of reading and of writing alone."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    root, copy = work / "root", work / "copy"
    options = {"links": links, "stages": list(stages), "settings": {"spark.cores": 1}}
    corpusmill.build(inputs, root, spark=False, **options)  # it loads the kernels
    measured = []
    for _ in range(runs):
        shutil.rmtree(root)
        built = corpusmill.build(inputs, root, spark=False, **options)["stages"]
        snapshot, seconds = latest_snapshot(storage_at(str(root))), {}
        for name, needed in stages.items():
            if name == "ingest":
                reading, _ = timed(decompress, inputs)
            else:
                reading, _ = timed(read_columns, snapshot, dag.stages()[name], needed)
            writing = seconds_to_write(snapshot, dag.stages()[name], storage_at(str(copy)))
            seconds[name] = built[name]["seconds"], reading, writing
            shutil.rmtree(copy)
        measured.append(seconds)
    shutil.rmtree(root)
    return measured


def decompress(paths):
    buffer = bytearray(_CHUNK_BYTES)
    for path in paths:
        with pa.input_stream(path) as stream:
            while stream.readinto(buffer):
                pass


def read_columns(snapshot, stage, needed):
    forget_footers()
    tables = {table.name: table for table in stage.reads}
    for name, columns in needed.items():
        stored = written_by(snapshot, dag.writers()[name])[tables[name]]
        for _ in stored.batches(columns, groups_at_once=8):
            pass


def seconds_to_write(snapshot, stage, storage):
    """Each file is read beforehand. Like a stage, this waits until all is on the disk."""
    tables, seconds = written_by(snapshot, stage.name), 0
    for table in stage.writes:
        for file in tables[table].files:
            rows = tables[table].only([file]).read().combine_chunks()
            seconds += timed(write_file, storage, table, file.part, rows)[0]
    return seconds + timed(sync_written)[0]


def written_by(snapshot, stage):
    return Tables(snapshot.storage, tuple(snapshot.manifest(stage).output.files))


def write_file(storage, table, part, rows):
    with TableWriter(storage, table, part) as writer:
        writer.append_table(rows)
