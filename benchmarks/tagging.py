"""What word vectors add to a tagger of parts of speech, and to one of entities."""

import corpusmill
from benchmarks.harness import alone, timed
from benchmarks.vectors import SETTINGS
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor

TASKS = {
    "UPOS accuracy": ("ud-ewt/en_ewt-ud-dev.conllu.gz", "ud-ewt/en_ewt-ud-test.conllu.gz"),
    "WNUT 17 entity F1": ("wnut17/wnut17train.conll", "wnut17/emerging.test.annotated"),
}


def train_vectors(bench):
    corpusmill.build(bench.corpus, f"{bench.work}/root", stages="word2vec", settings=SETTINGS)


def compare(bench, vectors):
    with open_executor(SparkSettings()):
        for name, (train, test) in TASKS.items():
            for label, source in (("without vectors", None), ("with vectors", vectors)):
                out = f"{bench.work}/{name} {label}"
                settings = {
                    "features.vectors": source,
                    "train.iterations": 2 if bench.small else None,
                }
                seconds, _ = timed(
                    corpusmill.train_tagger, f"{bench.data}/{train}", out, settings=settings
                )
                scores = corpusmill.open_model(out).evaluate(f"{bench.data}/{test}")
                score = scores["entities"]["micro_f1"] if scores["entities"] else scores["accuracy"]
                print(f"{name}, {label}: {score:.4f}, trained in {seconds:.0f} s", flush=True)


def run(bench):
    alone(train_vectors, bench)
    alone(compare, bench, f"{bench.work}/root")
