"""A time counts only if both sides gave the same result."""

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import tantivy

import corpusmill


def check(ours, theirs, tantivy_folder):
    text = corpusmill.open(ours)

    # A regular expression only comes close to UAX #29.
    tokens = pc.sum(text.table("idf")["cf"]).as_py()
    np.testing.assert_allclose(
        pc.sum(pq.read_table(f"{theirs}/index/idf")["cf"]).as_py(), tokens, 0.01
    )

    for name in ("ngrams_1", "ngrams_2", "ngrams_3"):
        other = pq.read_table(f"{theirs}/ngrams/{name}", columns=["count"])["count"]
        np.testing.assert_array_equal(np.bincount(text.table(name)["count"]), np.bincount(other))

    pairs = text.table("cooccurrence"), pq.read_table(f"{theirs}/cooccurrence/pairs")
    np.testing.assert_equal(*map(_pair_digest, pairs))

    check_index(ours, tantivy_folder)


def check_index(ours, tantivy_folder):
    """tantivy cuts words at every mark, and stems by another algorithm."""
    text = corpusmill.open(ours)
    index, terms = tantivy.Index.open(tantivy_folder), text.top_terms("df", 200)["terms"]
    queries = (index.parse_query(f'"{row["term"]}"', ["title", "text"]) for row in terms)
    found = (index.searcher().search(query).count for query in queries)
    assert index.searcher().num_docs == text.status()["documents"]
    ratios = [count / row["df"] for count, row in zip(found, terms, strict=True)]
    np.testing.assert_allclose(np.median(ratios), 1, 0.02)


def _pair_digest(pairs):
    """The number of rows, and a sum that does not depend on their order."""
    word, context, count = (
        pairs[c].to_numpy().astype(np.uint64) for c in ("word", "context", "count")
    )
    mixed = (word << 32 | context) * np.uint64(0x9E3779B97F4A7C15)
    return len(pairs), int(((mixed ^ mixed >> 31) * count).sum())
