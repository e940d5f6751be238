"""Time scoring a corpus with its 5-gram model, beside the `kenlm` package on one core."""

import os
import tempfile
from pathlib import Path
from statistics import median

import kenlm
import numpy as np
import pyarrow.parquet as pq

import corpusmill
from benchmarks.harness import alone, timed
from benchmarks.lm import TASK_GB, estimate, prepare, time_lmplz
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor


def time_corpusmill(work, runs):
    """Loading the model takes as long as scoring a corpus of one word."""

    def score(corpus, **settings):
        out, settings = tempfile.mkdtemp(dir=work), {"task_memory": f"{TASK_GB}GB"} | settings
        options = {"scores_only": True, "settings": {"spark": settings}}
        return *timed(
            corpusmill.score_corpus, f"{work}/root", f"{work}/{corpus}", out, **options
        ), out

    with open_executor(SparkSettings()):
        Path(work, "word.txt").write_text("word")
        corpusmill.build(f"{work}/word.txt", f"{work}/word", stages="tokenize")
        estimate(work, "small")
        score("root", partitions=2)
        score("root")
        estimate(work, "tokens")
        pairs = [(score("root"), score("word")) for _ in range(runs)]
    _, scored, out = pairs[0][0]
    scoring, loading = (median(pair[side][0] for pair in pairs) for side in (0, 1))
    total = np.nansum(pq.read_table(out)["log10_prob"].to_numpy())
    return loading, scoring - loading, total, scored["tokens"]


def time_kenlm(work, runs):
    loading, model = timed(kenlm.Model, f"{work}/arpa/model")
    lines = Path(work, "sentences.txt").read_bytes().splitlines()
    times, totals = zip(*(timed(sum, map(model.score, lines)) for _ in range(runs)), strict=True)
    return loading, median(times), totals[0]


def run(bench):
    alone(prepare, bench)
    time_lmplz(bench.work, "--arpa", "arpa")
    *own, tokens = alone(time_corpusmill, bench.work, bench.runs)
    other = alone(time_kenlm, bench.work, bench.runs)
    np.testing.assert_allclose(own[2], other[2], 1e-5)
    for name, cores, (loading, scoring, _) in (
        ("corpusmill", os.cpu_count(), own),
        ("kenlm", 1, other),
    ):
        rate = tokens / scoring / cores / 1e6
        print(f"{name}: {rate:.2f} M tokens a second a core, after {loading:.1f} s of loading")
