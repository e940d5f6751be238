"""The index, n-grams and pairs beside ordinary Spark code, and the index beside tantivy."""

import os
import shutil

import pyarrow.parquet as pq
import tantivy

from benchmarks import agreement, inputs, ordinary
from benchmarks.harness import OURS, Figure, alone, command, figure_of, size_bytes, timed, watched
from benchmarks.product import build_in_turn

STAGES = {
    "index": ("tokenize", "index", "idf"),
    "ngrams": ("vocabulary", "ngrams"),
    "cooccurrence": ("vocabulary", "cooccurrence"),
}


def time_tantivy(folder, out):
    """With positions and English stems, a thread and 500 MB for each core, and nothing stored."""
    builder = tantivy.SchemaBuilder()
    for name in ("title", "text"):
        builder.add_text_field(name, tokenizer_name="en_stem")
    os.mkdir(out)
    writer = tantivy.Index(builder.build(), out).writer(os.cpu_count() * 500 << 20, os.cpu_count())

    def index():
        for file in sorted(os.listdir(f"{folder}/documents")):
            for rows in pq.ParquetFile(f"{folder}/documents/{file}").iter_batches(200):
                for title, text in zip(rows["title"], rows["text"], strict=True):
                    writer.add_document(tantivy.Document(title=title.as_py(), text=text.as_py()))
        writer.commit()
        writer.wait_merging_threads()

    return timed(index)[0]


def run(bench):
    root, full, warm_up, ours, theirs = (
        f"{bench.work}/{name}" for name in ("root", "full", "warm-up", "ours", "theirs")
    )
    works = [getattr(ordinary, name) for name in STAGES]
    wanted = {"stages": "idf,ngrams,cooccurrence"}
    for number in range(bench.runs):
        whole = command("build", bench.corpus, "--out", root, output=root)
        bench.add("build, with start-up", OURS, whole)
        if not number:
            alone(inputs.export, root, full)
            alone(inputs.export, root, warm_up, 30)
        _, built = build_in_turn(
            {"inputs": f"{warm_up}/documents", "out": ours, "settings": {"spark.partitions": 4}}
            | wanted,
            {"inputs": bench.corpus, "out": ours} | wanted,
        )
        for work, stages in STAGES.items():
            bench.add(work, OURS, built.figure(*stages))
        seconds, memory = watched(time_tantivy, full, f"{root}/tantivy")
        size = size_bytes(f"{root}/tantivy")
        bench.add("index", "tantivy", Figure(seconds, memory.peak(), 0, size))
        (times, steps), memory = watched(ordinary.measure, works, warm_up, full, theirs)
        for work in STAGES:
            size = size_bytes(f"{theirs}/{work}")
            bench.add(work, "ordinary Spark", figure_of(times[work], steps[work], memory, size))
        alone(agreement.check, ours, theirs, f"{root}/tantivy")
        shutil.rmtree(root)
        shutil.rmtree(theirs)
