"""The tables of each stage, as DataFrames, against the plain versions."""

import math

import pytest
from chispa import assert_approx_df_equality
from pyspark.sql import functions as F

from tests.support.plain import END, START
from tests.support.roots import ALL_TABLES, Decoded, assert_same


@pytest.fixture
def table(spark, corpus):
    return lambda name: corpus.dataframe(name, spark)


@pytest.fixture
def check(spark):
    def compare(actual, schema, expected, precision=1e-12):
        expected = spark.createDataFrame(sorted(expected), schema)
        found = spark.createDataFrame(sorted(actual.select(expected.columns).collect()), schema)
        assert actual.select(expected.columns).dtypes == expected.dtypes
        assert_approx_df_equality(found, expected, precision)

    return compare


@pytest.fixture
def word_ids(plain):
    return {word: id for word, (id, _) in plain.vocabulary.items()} | {START: -2, END: -1}


@pytest.fixture
def node_ids(plain):
    return {id: node for node, id in enumerate(sorted(plain.degrees, key=str.encode))}


def test_ingest(table, check, records):
    check(
        table("documents").join(table("live"), ["segment", "row"]),
        "position long, id string, title string, text string, state string",
        [
            (line, r["id"], r["title"], r["text"], "shadowed" if line == 1 else "live")
            for line, r in enumerate(records, 1)
        ],
    )


def live(table, name):
    ids = table("documents").select("segment", "row", "id")
    kept = ids.join(table("live").where("state = 'live'"), ["segment", "row"])
    return table(name).join(kept, ["segment", "row"])


def test_tokenize(table, check, plain):
    check(
        live(table, "sentences"),
        "id string, field byte, length int",
        [(*key, len(sentence)) for key, found in plain.sentences.items() for sentence in found],
    )


def test_index(table, check, plain):
    check(
        live(table, "postings"),
        "id string, field byte, tf int",
        [(id, field, len(positions)) for (_, id, field), positions in plain.postings.items()]
        + [(id, field, tf) for (_, id, field), tf in plain.search_keys.items()],
    )
    check(
        live(table, "lengths"),
        "id string, length int, max_tf int",
        [(id, *sizes) for id, sizes in plain.lengths.items()],
    )


def test_idf(table, check, plain):
    schema = "term string, stop boolean, df long, cf long, idf double"
    check(table("idf"), schema, [(*term, *row) for term, row in plain.idf.items()])


def test_vocabulary(table, check, plain):
    expected = [(word, *row) for word, row in plain.vocabulary.items()]
    check(table("vocabulary"), "word string, id long, count long", expected)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_ngrams(table, check, plain, word_ids, order):
    check(
        table(f"ngrams_{order}"),
        "".join(f"w{at + 1} long, " for at in range(order)) + "count long, score double",
        [(*map(word_ids.get, g), *row) for g, row in plain.ngrams.items() if len(g) == order],
    )


def test_cooccurrence(table, check, plain, word_ids):
    pairs = [(word_ids[w], word_ids[c], count) for (w, c), count in plain.cooccurrence.items()]
    check(table("cooccurrence"), "word long, context long, count long", pairs)
    totals = table("cooccurrence").groupBy("word").agg(F.sum("count")).collect()
    check(table("marginals"), "word long, total long", totals)


def test_ppmi(table, check, plain, word_ids):
    pairs = [(word_ids[w], word_ids[c], bits) for (w, c), bits in plain.ppmi.items()]
    check(table("ppmi"), "word long, context long, ppmi double", pairs)
    norms = [(word_ids[word], math.hypot(*row.values())) for word, row in plain.vectors.items()]
    check(table("ppmi_norms"), "word long, norm double", norms)


def test_graph(table, check, plain, node_ids):
    check(
        table("nodes").join(table("degrees"), "node"),
        "node long, id string, documents byte, in_degree long, out_degree long",
        [(n, id, int(id in plain.documents), *plain.degrees[id]) for id, n in node_ids.items()],
    )
    edges = [(node_ids[source], node_ids[target]) for source, target in plain.edges]
    check(table("edges"), "source long, target long", edges)


def test_pagerank(table, check, plain):
    check(table("pagerank"), "id string, pagerank double", plain.pagerank.items(), 1e-8)


def test_hits(table, check, plain):
    expected = [(id, *row) for id, row in plain.hits.items()]
    check(table("hits"), "id string, authority double, hub double", expected, 1e-8)


def test_decoded_tables_have_every_token_and_position(corpus, plain):
    assert_same(Decoded(corpus), plain, ALL_TABLES, tolerance=1e-8)


def test_spark_reads_the_listed_files_as_ordinary_parquet(spark, corpus):
    listed = corpus.tables()["ngrams_2"]
    stored = spark.read.parquet(*listed["files"]).orderBy("w1", "w2").collect()
    assert len(stored) == listed["rows"]
    assert [row.asDict() for row in stored] == corpus.table("ngrams_2").to_pylist()


def test_a_table_without_rows_keeps_its_columns(table):
    assert table("rejects").columns == ["file", "position", "reason"]
    assert table("rejects").count() == 0
