"""Whole commands on enwiki, from JSON Lines to durable output, with their start-up.

An index beside tantivy, counts of orders 1 to 3 beside DuckDB, and all default stages beside the
released version.
"""

import shutil
import sys
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq

import corpusmill
from benchmarks import agreement
from benchmarks.harness import OURS, alone, command, program
from benchmarks.released import RELEASED, released_command

PEERS = Path(__file__).with_name("peers")


def peer(script):
    return lambda source, out: program(sys.executable, PEERS / script, source, out, output=out)[0]


def released(source, out):
    return released_command("build", source, "--out", out, output=out)


def check_counts(ours, theirs):
    """The peer cuts words at every mark, so its counts only come close."""
    corpus = corpusmill.open(ours)
    tables = corpus.tables()
    for order in (1, 2, 3):
        rows = pq.read_metadata(f"{theirs}/ngrams_{order}").num_rows
        np.testing.assert_allclose(
            rows, tables[f"ngrams_{order}"]["rows"], 0.2 if order == 1 else 0.05
        )
    commonest = duckdb.sql(f"FROM read_parquet('{theirs}/ngrams_3') ORDER BY count DESC LIMIT 200")
    rows = [row for row in commonest.fetchall() if "<" not in "".join(row[:3])]
    ratios = [corpus.ngram(" ".join(words))["count"] / count for *words, count in rows]
    np.testing.assert_allclose(np.median(ratios), 1, 0.02)


def check_release(ours, theirs):
    """Only words in scripts without spaces are cut otherwise now."""
    for table in ("documents", "tokens", "positions", "ngrams_3", "cooccurrence", "ppmi"):
        np.testing.assert_allclose(_rows(ours, table), _rows(theirs, table), 0.01, err_msg=table)


def _rows(root, table):
    files = Path(root, "tables", table).rglob("*.parquet")
    return sum(pq.read_metadata(file).num_rows for file in files)


WORKS = {
    "index": (["--stages", "idf"], "tantivy", peer("tantivy_index.py"), agreement.check_index),
    "counts": (["--stages", "ngrams"], "DuckDB", peer("duckdb_counts.py"), check_counts),
    "all default stages": ([], RELEASED, released, check_release),
}


def compare(bench, source):
    """The sides take turns. No target rests on `--no-spark`, so it runs once."""
    ours, theirs = f"{bench.work}/ours", f"{bench.work}/theirs"
    for work, (options, name, run_peer, check) in WORKS.items():
        build = ("build", source, "--out", ours, *options)
        for number in range(bench.runs):
            bench.add(work, OURS, command(*build, output=ours))
            bench.add(work, name, run_peer(source, theirs))
            if not number:
                alone(check, ours, theirs)
            shutil.rmtree(ours)
            shutil.rmtree(theirs)
        bench.add(work, "--no-spark", command(*build, "--no-spark", output=ours))
        shutil.rmtree(ours)


def run(bench):
    source = Path(bench.data, "enwiki")
    if bench.small:
        first, source = min(source.iterdir()), Path(bench.work, "input")
        source.mkdir()
        shutil.copy(first, source)
    compare(bench, source)
