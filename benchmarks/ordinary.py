"""The same work as a careful Spark user writes it: DataFrames and MLlib, with no Python UDF.

Where the two sides differ, this one has less to do. It neither stems nor finds sentences, writes
counts unsorted and without scores, and is given numeric ids for words in pairs and for nodes.
"""

import os
import sys

from pyspark.ml.feature import NGram
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from benchmarks.harness import timed
from benchmarks.usage import steps_by_label

WORD = r"[\p{L}\p{N}\p{M}]+(?:(?:(?<=\p{L})['’.:](?=\p{L})|(?<=\d)[.,](?=\d))[\p{L}\p{N}\p{M}]+)*"
WINDOW, MIN_COUNT, DAMPING, ITERATIONS = 5, 5, 0.85, 20


def start():
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    spark = (
        SparkSession.builder.master("local[*]")
        .config("spark.driver.memory", "10g")
        .config("spark.driver.extraJavaOptions", "-XX:+UseParallelGC")
        .config("spark.sql.shuffle.partitions", 4 * os.cpu_count())
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def index(spark, inputs, out):
    documents = spark.read.parquet(f"{inputs}/documents")
    fields = documents.select(
        "document", F.posexplode(F.array("text", "title")).alias("field", "text")
    )
    words = F.regexp_extract_all(F.lower("text"), F.lit(WORD), 0)
    postings = (
        fields.select("document", "field", F.posexplode(words).alias("position", "term"))
        .repartition("term")  # one shuffle serves the grouping and the order of the output
        .groupBy("term", "document", "field")
        .agg(F.count("*").alias("tf"), F.sort_array(F.collect_list("position")).alias("positions"))
        .sortWithinPartitions("term", "document")
    )
    postings.write.parquet(f"{out}/postings")
    (
        spark.read.parquet(f"{out}/postings")
        .groupBy("term")
        .agg(F.count_distinct("document").alias("df"), F.sum("tf").alias("cf"))
        .withColumn("idf", F.log(F.lit(documents.count()) / F.col("df")))
        .write.parquet(f"{out}/idf")
    )


def ngrams(spark, inputs, out):
    marked = F.concat(F.array(F.lit("<s>")), "words", F.array(F.lit("</s>"))).alias("words")
    sentences = spark.read.parquet(f"{inputs}/sentences").select(marked)
    for order in (1, 2, 3):
        grams = NGram(n=order, inputCol="words", outputCol="grams").transform(sentences)
        counts = grams.select(F.explode("grams").alias("gram")).groupBy("gram").count()
        counts.write.parquet(f"{out}/ngrams_{order}")


def cooccurrence(spark, inputs, out):
    sentences = spark.read.parquet(f"{inputs}/sentences").select("ids")
    counts = sentences.select(F.explode("ids").alias("id")).groupBy("id").count()
    common = F.broadcast(counts.where(F.col("count") >= MIN_COUNT).select("id").cache())
    tokens = sentences.select("ids", F.posexplode("ids").alias("at", "a"))
    tokens = tokens.join(common, F.col("a") == F.col("id"), "semi")
    pairs = tokens.select("a", F.explode(F.slice("ids", F.col("at") + 2, WINDOW)).alias("b"))
    pairs = pairs.join(common, F.col("b") == F.col("id"), "semi")
    # Each pair is counted in one direction, and mirrored after the shuffle.
    half = pairs.groupBy(F.least("a", "b").alias("a"), F.greatest("a", "b").alias("b")).count()
    both = """inline(if(a = b, array(struct(a as word, b as context, 2 * count as count)),
        array(struct(a as word, b as context, count), struct(b as word, a as context, count))))"""
    half.selectExpr(both).write.parquet(f"{out}/pairs")


def pagerank(spark, inputs, out):
    links = spark.read.csv(f"{inputs}/edges.tsv", "source long, target long", sep="\t")
    links = links.repartition("source").distinct().cache()
    edges = links.where("source != target")
    degrees = edges.groupBy(F.col("source").alias("id")).agg(F.count("*").alias("degree"))
    ids = links.select(F.explode(F.array("source", "target")).alias("id")).distinct()
    nodes = ids.join(degrees, "id", "left").cache()
    count = nodes.count()
    ranks = nodes.withColumn("rank", F.lit(1 / count))
    for _ in range(ITERATIONS):
        dangling = ranks.where("degree is null").agg(F.sum("rank")).first()[0] or 0
        shares = ranks.where("degree is not null").select(
            F.col("id").alias("source"), (F.col("rank") / F.col("degree")).alias("share")
        )
        # The cached edges stay where they are; only the ranks move to them.
        received = edges.join(shares.hint("shuffle_hash"), "source")
        sums = received.groupBy(F.col("target").alias("id")).agg(F.sum("share").alias("sum"))
        rank = DAMPING * F.coalesce("sum", F.lit(0)) + (1 - DAMPING + DAMPING * dangling) / count
        joined = nodes.join(sums.hint("shuffle_hash"), "id", "left")
        ranks = joined.select("id", "degree", rank.alias("rank")).localCheckpoint()
    ranks.select("id", "rank").write.parquet(f"{out}/pagerank")


def measure(works, warm_up, inputs, out):
    """Seconds and steps of each work, after a pass over small inputs has warmed the JVM."""
    spark, seconds = start(), {}
    for work in works:
        spark.sparkContext.setJobDescription("warm-up")
        work(spark, warm_up, f"{out}/warm-up")
        spark.sparkContext.setJobDescription(work.__name__)
        seconds[work.__name__], _ = timed(work, spark, inputs, f"{out}/{work.__name__}")
        spark.catalog.clearCache()
    steps = steps_by_label(spark.sparkContext)
    spark.stop()
    return seconds, steps
