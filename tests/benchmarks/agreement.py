"""A time counts only if both sides gave the same result."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import corpusmill


def check(ours, theirs):
    text = corpusmill.open(f"{ours}/text")

    # A regular expression only comes close to UAX #29.
    tokens = pc.sum(text.table("idf")["cf"]).as_py()
    np.testing.assert_allclose(pc.sum(pq.read_table(f"{theirs}/idf")["cf"]).as_py(), tokens, 0.01)

    for name in ("ngrams_1", "ngrams_2", "ngrams_3"):
        other = pq.read_table(f"{theirs}/{name}", columns=["count"])["count"]
        np.testing.assert_array_equal(np.bincount(text.table(name)["count"]), np.bincount(other))

    pairs = text.table("cooccurrence"), pq.read_table(f"{theirs}/cooccurrence")
    np.testing.assert_equal(*map(_pair_digest, pairs))

    ranks = corpusmill.open(f"{ours}/graph").table("pagerank")
    ranks = pa.table({"id": ranks["id"].cast(pa.int64()), "rank": ranks["pagerank"]}).sort_by("id")
    other = pq.read_table(f"{theirs}/pagerank").sort_by("id")
    np.testing.assert_array_equal(ranks["id"], other["id"])
    np.testing.assert_allclose(ranks["rank"], other["rank"], 1e-9)


def _pair_digest(pairs):
    """The number of rows, and a sum that does not depend on their order."""
    word, context, count = (
        pairs[c].to_numpy().astype(np.uint64) for c in ("word", "context", "count")
    )
    mixed = (word << 32 | context) * np.uint64(0x9E3779B97F4A7C15)
    return len(pairs), int(((mixed ^ mixed >> 31) * count).sum())
