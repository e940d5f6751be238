"""Time labelling a corpus from raw text beside an MLlib pipeline of the same model."""

import os
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import corpusmill
from benchmarks import ordinary
from benchmarks.harness import OURS, Figure, alone, command, timed
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor

TRAINING, WORDS = 1000, "[a-z0-9]+"
SETTINGS = {"features.tf": "raw", "features.normalise": True, "index.stemmer": "none"}


def prepare(corpus, work, copies):
    """Both sides read the same Parquet. The label is whether a text tells of a birth."""
    with open_executor(SparkSettings()):
        corpusmill.build(corpus, f"{work}/root", stages="ingest")
        documents = (
            corpusmill.open(f"{work}/root").table("documents").select(["id", "title", "text"])
        )
        training = documents.take(list(range(0, len(documents), len(documents) // TRAINING)))
        labels = pc.match_substring(training["text"], " born ").cast(pa.int8())
        pq.write_table(training.append_column("label", labels), f"{work}/training.parquet")
        os.mkdir(f"{work}/copies")
        for copy in range(copies):
            ids = pc.binary_join_element_wise(documents["id"], str(copy), "/")
            pq.write_table(documents.set_column(0, "id", ids), f"{work}/copies/{copy}.parquet", 500)
        corpusmill.build(f"{work}/copies", f"{work}/larger", stages="ingest")
        corpusmill.train_classifier(
            f"{work}/training.parquet", "label", f"{work}/model", settings=SETTINGS
        )


def time_corpusmill(work, runs):
    model = corpusmill.open_model(f"{work}/model")
    with open_executor(SparkSettings()):
        model.predict_corpus(f"{work}/training.parquet", f"{work}/warm", ids_only=True)
        model.predict_corpus(f"{work}/root", f"{work}/warmer", ids_only=True)
        label = partial(model.predict_corpus, f"{work}/root", ids_only=True)
        return [timed(label, f"{work}/ours{number}")[0] for number in range(runs)]


def as_pipeline(spark, model):
    """Our model's own terms, idf and coefficients, in MLlib's transformers."""
    from pyspark.ml import PipelineModel, feature
    from pyspark.ml.classification import LogisticRegressionModel
    from pyspark.ml.common import _py2java
    from pyspark.ml.linalg import Vectors

    terms, df = model.features.stored.read().columns
    idf = Vectors.dense(np.log(model.features.examples / df.to_numpy()))
    *weights, intercept = (model.coefficients[:, 1] - model.coefficients[:, 0]).tolist()
    logistic = spark._jvm.org.apache.spark.ml.classification.LogisticRegressionModel(
        "logistic", _py2java(spark.sparkContext, Vectors.dense(weights)), intercept
    )
    stages = [
        feature.RegexTokenizer(inputCol="all", outputCol="words", pattern=WORDS, gaps=False),
        feature.CountVectorizerModel.from_vocabulary(terms.to_pylist(), "words", "tf"),
        feature.ElementwiseProduct(scalingVec=idf, inputCol="tf", outputCol="tfidf"),
        feature.Normalizer(inputCol="tfidf", outputCol="features"),
        LogisticRegressionModel(logistic),
    ]
    return PipelineModel(stages)


def time_mllib(work, runs):
    from pyspark.sql import functions

    with ordinary.start() as spark:
        files = corpusmill.open(f"{work}/root").tables()["documents"]["files"]
        texts = spark.read.parquet(*files).withColumn(
            "all", functions.concat_ws(" ", "title", "text")
        )
        pipeline = as_pipeline(spark, corpusmill.open_model(f"{work}/model")._model)
        answers = pipeline.transform(texts).select("id", "prediction", "probability")
        answers.write.parquet(f"{work}/theirs-warm")
        return [timed(answers.write.parquet, f"{work}/theirs{number}")[0] for number in range(runs)]


def run(bench):
    work, copies = bench.work, 2 if bench.small else 4
    alone(prepare, bench.corpus, work, copies)
    for side, function in ((OURS, time_corpusmill), ("MLlib", time_mllib)):
        for seconds in alone(function, work, bench.runs):
            bench.add("labelling", side, Figure(seconds))
    own, other = (
        pq.read_table(f"{work}/{name}0", columns=["id", column]).sort_by("id")[column]
        for name, column in (("ours", "label"), ("theirs", "prediction"))
    )
    agreeing = (own.cast(pa.float64()).to_numpy() == other.to_numpy()).mean()
    print(f"{agreeing:.1%} of the labels agree.")
    assert agreeing > 0.97
    for name, side in (("root", OURS), ("larger", f"{copies} times the corpus")):
        arguments = "classify", "predict", f"{work}/model", f"{work}/{name}", "--ids-only"
        whole = command(*arguments, "--output", f"{work}/{name}-labels")
        bench.add("labelling, with start-up", side, whole)
