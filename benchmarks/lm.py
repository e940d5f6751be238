"""Time a 5-gram model beside `lmplz`. The scoring benchmark compares their probabilities."""

import os
import shutil
import time
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

import corpusmill
from benchmarks.harness import OURS, Figure, alone, program, size_bytes, timed, watched
from benchmarks.product import Built
from benchmarks.usage import steps_by_label
from corpusmill.arrays import offsets_of
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DICTIONARY, TOKENS
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor
from corpusmill.io.lines import write_lines
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import storage_at

ORDER, TASK_GB = 5, 1
SETTINGS = {"ngrams.order": ORDER, "spark.task_memory": f"{TASK_GB}GB"}
STAGES = ("vocabulary", "lm")


def write_sentences(root, work):
    """The root's tokens as KenLM takes them."""
    tables = latest_snapshot(storage_at(root)).tables("tokenize", "ingest")
    with open(f"{work}/sentences.txt", "wb") as text:
        for segment in segments_with(tables, TOKENS):
            codes, lengths = segment.live_bodies()
            words = segment[DICTIONARY].read()["word"].combine_chunks().take(codes)
            sentences = pa.ListArray.from_arrays(offsets_of(lengths), words)
            write_lines(text, pc.binary_join(sentences, " "), "\n")


def prepare(bench):
    """A small root of tokens to load the kernels with, the full one, and its text for KenLM."""
    with open_executor(SparkSettings()):
        for name, corpus in (("small", f"{bench.data}/nfcorpus"), ("tokens", bench.corpus)):
            corpusmill.build(corpus, f"{bench.work}/{name}", stages="tokenize")
    write_sentences(f"{bench.work}/tokens", bench.work)


def estimate(work, tokens):
    shutil.rmtree(f"{work}/root", ignore_errors=True)
    root = shutil.copytree(f"{work}/{tokens}", f"{work}/root", copy_function=os.link)
    return corpusmill.build(out=root, stages="lm", settings=SETTINGS)["stages"]


def time_corpusmill(work):
    with open_executor(SparkSettings()) as cluster:
        for tokens in ("small", "tokens"):
            started, stages = time.time(), estimate(work, tokens)
            Path(work, "own.arpa").unlink(missing_ok=True)
            exporting, _ = timed(corpusmill.open(f"{work}/root").export, "arpa", f"{work}/own.arpa")
        return stages, steps_by_label(cluster.context, started), exporting


def time_lmplz(work, option, name):
    """`--intermediate` names a prefix of files, so each output gets a folder."""
    folder = Path(work, name)
    folder.mkdir(exist_ok=True)
    command = ["lmplz", "-o", str(ORDER), "-S", f"{TASK_GB * os.cpu_count()}G", "-T", work]
    command += ["--discount_fallback", "--text", f"{work}/sentences.txt", option, folder / "model"]
    return program(*command, output=folder)[0]


def counts_in(arpa):
    with open(arpa, encoding="utf-8") as lines:
        return [int(line.split("=")[1]) for line in islice(lines, 12) if line.startswith("ngram ")]


def run(bench):
    work = bench.work
    alone(prepare, bench)
    for _ in range(bench.runs):
        (stages, steps, exporting), memory = watched(time_corpusmill, work)
        own = Built(stages, steps, memory).figure(*STAGES)
        bench.add("5-gram model", OURS, own)
        bench.add("5-gram model", "lmplz", time_lmplz(work, "--intermediate", "bare"))
        size = size_bytes(f"{work}/own.arpa")
        whole = Figure(own.seconds + exporting, memory.peak(), own.shuffled_bytes, size)
        bench.add("5-gram model, as ARPA", OURS, whole)
        bench.add("5-gram model, as ARPA", "lmplz", time_lmplz(work, "--arpa", "arpa"))
        counts = counts_in(f"{work}/own.arpa")
        assert len(counts) == ORDER and counts == counts_in(f"{work}/arpa/model")
