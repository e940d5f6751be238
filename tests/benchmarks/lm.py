"""Time a 5-gram model beside `lmplz`, and scoring beside the `kenlm` package. See `make peers`."""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import corpusmill
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DICTIONARY, TOKENS
from corpusmill.export.lines import write_lines
from corpusmill.spark.session import open_cluster
from corpusmill.spark.settings import SparkSettings
from corpusmill.store.arrays import offsets_of
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import Storage
from tests.benchmarks.__main__ import alone

ORDER, TASK_GB = 5, 1
SETTINGS = {"ngrams.order": ORDER, "spark.task_memory": f"{TASK_GB}GB"}
STAGES = ("vocabulary", "lm")


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def write_sentences(root, work):
    """The root's tokens as KenLM takes them."""
    tables = latest_snapshot(Storage(root)).tables("tokenize", "ingest")
    with open(f"{work}/sentences.txt", "wb") as text:
        for segment in segments_with(tables, TOKENS):
            codes, lengths = segment.live_bodies()
            words = segment[DICTIONARY].read()["word"].combine_chunks().take(codes)
            sentences = pa.ListArray.from_arrays(offsets_of(lengths), words)
            write_lines(text, pc.binary_join(sentences, " "), "\n")


def time_corpusmill(work, warm_up):
    """Each step runs on a small root first, so that kernels are loaded.

    Loading the model takes as long as scoring a corpus of one word.
    """
    with open_cluster(SparkSettings()):
        for tokens in (warm_up, f"{work}/tokens"):
            root = shutil.copytree(tokens, tempfile.mkdtemp(dir=work), dirs_exist_ok=True)
            stages = corpusmill.build(out=root, stages="lm", settings=SETTINGS)["stages"]
            Path(work, "own.arpa").unlink(missing_ok=True)
            exporting, _ = timed(corpusmill.open(root).export, "arpa", f"{work}/own.arpa")
            options = {"scores_only": True, "settings": {"spark.task_memory": f"{TASK_GB}GB"}}
            if tokens == warm_up:
                joined = options | {"settings": {"spark.partitions": 2}}
                corpusmill.score_corpus(root, root, f"{root}/joined", **joined)
            scoring, scored = timed(corpusmill.score_corpus, root, root, f"{root}/out", **options)
        Path(work, "word.txt").write_text("word")
        corpusmill.build(f"{work}/word.txt", f"{work}/word", stages="tokenize")
        loading, _ = timed(corpusmill.score_corpus, root, f"{work}/word", f"{root}/one", **options)
    estimating = sum(stages[name]["seconds"] for name in STAGES)
    total = pq.read_table(f"{root}/out")["log10_prob"].to_numpy()
    figures = corpusmill.open_lm(root).describe()["ngrams"], scored["tokens"], np.nansum(total)
    shutil.rmtree(root)
    return (estimating, estimating + exporting, scoring, loading), figures


def time_lmplz(work, *output):
    memory = f"{TASK_GB * os.cpu_count()}G"
    command = ["lmplz", "-o", str(ORDER), "-S", memory, "-T", work, "--discount_fallback"]
    command += ["--text", f"{work}/sentences.txt", *output]
    return timed(subprocess.run, command, check=True, capture_output=True)[0]


def time_kenlm(work):
    import kenlm

    loading, model = timed(kenlm.Model, f"{work}/lmplz.arpa")
    with open(f"{work}/sentences.txt", "rb") as text:
        return loading, *timed(sum, map(model.score, text))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1, help="report the median of this many")
    parser.add_argument("--small", action="store_true", help="only check that it all works")
    options = parser.parse_args()
    data = os.environ.get("CORPUSMILL_DATA") or parser.error("set CORPUSMILL_DATA")
    if not shutil.which("lmplz"):
        parser.error("lmplz is missing: run `make peers`")
    with tempfile.TemporaryDirectory() as work:
        with open_cluster(SparkSettings()):
            for name, corpus in (("small", "nfcorpus"), ("tokens", "enwiki")):
                corpus = "nfcorpus" if options.small else corpus
                corpusmill.build(f"{data}/{corpus}", f"{work}/{name}", stages="tokenize")
        alone(write_sentences, f"{work}/tokens", work)
        runs = []
        for _ in range(options.runs):
            own, (ngrams, tokens, total) = alone(time_corpusmill, work, f"{work}/small")
            bare = time_lmplz(work, "--intermediate", f"{work}/intermediate")
            whole = time_lmplz(work, "--arpa", f"{work}/lmplz.arpa")
            loading, scoring, their_total = alone(time_kenlm, work)
            runs.append((*own, bare, whole, scoring, loading))
        with open(f"{work}/lmplz.arpa", encoding="utf-8") as arpa:
            head = [next(arpa) for _ in range(ORDER + 1)]
    assert ngrams == [int(line.split("=")[1]) for line in head[1:]]
    np.testing.assert_allclose(total, their_total, 1e-5)

    *own, bare, whole, scoring, loading = map(median, zip(*runs, strict=True))
    print(f"{sum(ngrams):,} n-grams of {tokens:,} tokens; counts and log probability agree.")
    for name, ours, theirs in (("estimating", own[0], bare), ("with ARPA", own[1], whole)):
        print(f"{name}: {ours:.1f} s, lmplz {theirs:.1f} s: {theirs / ours:.2f} times as fast")
    for name, ours, theirs in (
        ("the model loaded", own[2] - own[3], scoring),
        ("with loading", own[2], scoring + loading),
    ):
        rates = tokens / ours / os.cpu_count() / 1e6, tokens / theirs / 1e6
        print(f"scoring, {name}: {ours:.1f} s, kenlm {theirs:.1f} s on one core;", end=" ")
        print("{:.2f} and {:.2f} M tokens a second a core".format(*rates))


if __name__ == "__main__":
    main()
