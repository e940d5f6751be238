"""Time and score word vectors beside gensim, scikit-learn and MLlib: same tokens, same cores."""

import os
import shutil

import numpy as np
from scipy.sparse import csr_array

import corpusmill
from benchmarks.harness import alone, timed
from benchmarks.lm import write_sentences
from benchmarks.typos import dropped_letters, share_found
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor

TESTS = ("wordsim353.tsv", "simlex999.txt", "questions-words.txt")
SETTINGS = {
    "text": {"tokenizer": "regex", "pattern": "[a-z0-9]+", "sentences": "lines"},
    "cooccurrence": {"min_count": 10, "weighting": "linear"},
    "word2vec": {"min_count": 10},
}
KINDS = {
    "svd": ("svd", {}),
    "skip-gram": ("word2vec", {}),
    "partitions": ("word2vec", {"partitions": 8}),
    "cbow": ("word2vec", {"model": "cbow"}),
    "subwords": ("word2vec", {"subwords": True}),
    "glove": ("glove", {}),
}
MLLIB_SENTENCES = 50_000


def quality(vectors, data):
    return [vectors.evaluate(f"{data}/wordsim/{name}")["score"] or 0 for name in TESTS]


def time_corpusmill(work, stage, settings):
    """On a small root first, so that kernels are loaded."""
    with open_executor(SparkSettings()):
        for source in ("small", "tokens"):
            shutil.rmtree(f"{work}/root", ignore_errors=True)
            root = shutil.copytree(f"{work}/{source}", f"{work}/root", copy_function=os.link)
            built = corpusmill.build(out=root, stages=stage, settings={stage: settings})
    return built["stages"][stage]["seconds"], root


def imported(work, keyed):
    keyed.save_word2vec_format(f"{work}/peer.bin", binary=True)
    shutil.rmtree(f"{work}/peer", ignore_errors=True)
    return corpusmill.import_vectors(f"{work}/peer.bin", f"{work}/peer")["output"]


def time_gensim(work, name):
    """From a file, which is its fastest way. Counting the vocabulary is left out, as for us."""
    from gensim.models import FastText, Word2Vec

    kind, text = FastText if name == "subwords" else Word2Vec, f"{work}/sentences.txt"
    options = {"min_count": 10, "sample": 1e-4, "alpha": 0.05, "workers": os.cpu_count()}
    model = kind(sg=int(name != "cbow"), **options)
    model.build_vocab(corpus_file=text)
    words = model.corpus_total_words
    seconds, _ = timed(model.train, corpus_file=text, total_words=words, epochs=5)
    if name == "subwords":
        typos = dropped_letters(model.wv.index_to_key)
        share = share_found(typos, lambda word: dict(model.wv.most_similar(word)))
        print(f"gensim finds {share:.0%} of the misspelt words")
    return seconds, imported(work, model.wv)


def time_sklearn(work, _):
    from gensim.models import KeyedVectors
    from sklearn.utils.extmath import randomized_svd

    corpus = corpusmill.open(f"{work}/tokens")
    word, context, ppmi = (column.to_numpy() for column in corpus.table("ppmi").columns)
    ids = corpus.table("marginals")["word"].to_numpy()
    matrix = csr_array((ppmi.astype(np.float32), np.searchsorted(ids, [word, context])))
    seconds, (left, values, _) = timed(randomized_svd, matrix, 300, random_state=1)
    known = corpus.table("vocabulary").take(ids[: len(left)])
    order, keyed = np.argsort(-known["count"].to_numpy(), kind="stable"), KeyedVectors(300)
    keyed.add_vectors(known["word"].take(order).to_pylist(), (left * values**0.5)[order])
    return seconds, imported(work, keyed)


def time_mllib(work, sentences):
    """Tokens a second, for one epoch of a sample on all cores."""
    from pyspark.ml.feature import Word2Vec
    from pyspark.sql import SparkSession, functions

    builder = SparkSession.builder.master("local[*]").config("spark.driver.memory", "8g")
    with builder.config("spark.driver.host", "127.0.0.1").getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        lines = spark.read.text(f"{work}/sentences.txt").limit(sentences)
        sample = lines.select(functions.split("value", " ").alias("words")).cache()
        tokens = sample.select(functions.sum(functions.size("words"))).first()[0]
        model = Word2Vec(inputCol="words", minCount=10, numPartitions=os.cpu_count())
        return tokens, timed(model.fit, sample)[0]


PEERS = {"svd": time_sklearn} | dict.fromkeys(("skip-gram", "cbow", "subwords"), time_gensim)


def prepare(bench):
    small = f"{bench.data}/ptb/ptb.valid.txt"
    with open_executor(SparkSettings()):
        for name, corpus in (("small", small), ("tokens", small if bench.small else bench.corpus)):
            corpusmill.build(corpus, f"{bench.work}/{name}", stages="ppmi", settings=SETTINGS)
    write_sentences(f"{bench.work}/tokens", bench.work)


def run(bench):
    """Once each, since gensim takes many minutes."""
    alone(prepare, bench)
    print(f"{'':24}{'seconds':>8}  WordSim   SimLex  analogies")
    for name, how in KINDS.items():
        sides = {name: (time_corpusmill, *how)}
        sides |= {f"{name}, peer": (PEERS[name], name)} if name in PEERS else {}
        for label, (function, *arguments) in sides.items():
            seconds, source = alone(function, bench.work, *arguments)
            scores = quality(corpusmill.open_vectors(source), bench.data)
            print(f"{label:24}{seconds:8.1f}", *(f"{score:8.3f}" for score in scores), flush=True)
    tokens, seconds = alone(time_mllib, bench.work, MLLIB_SENTENCES)
    print(f"MLlib, one epoch of {tokens:,} tokens: {seconds:.1f} s")
