"""Tune BM25 by cross-validation, rerank its best hits, and get the results as DataFrames."""

from pathlib import Path

import corpusmill

ARTICLES = Path(corpusmill.__file__).parent / "demo" / "articles.jsonl"

corpusmill.build(ARTICLES, "experiment-root", stages="idf", spark=False)
topics = {1: "ocean tides", 2: "hot drink from leaves", 3: "light of the sun", 4: "roasted beans"}
qrels = {1: {"tide": 2, "moon": 1}, 2: {"tea": 1}, 3: {"sun": 1}, 4: {"coffee": 1}}

print(corpusmill.retrieve("experiment-root", topics, depth=2))


def title_first(query, hits):
    return [hit["title"].lower() in query for hit in hits]


found = corpusmill.experiment(
    "experiment-root",
    topics=topics,
    qrels=qrels,
    measures=["AP", "nDCG@10"],
    grid={"search.k1": [0.3, 1.2, 3], "search.b": [0, 0.75]},
    folds=2,
    rerank=title_first,
    rerank_depth=10,
)
print(found.measures, found.folds, found.settings, sep="\n")
