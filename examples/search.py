"""Build an index, and ask it in three ways."""

from pathlib import Path

import corpusmill

ARTICLES = Path(corpusmill.__file__).parent / "demo" / "articles.jsonl"

corpusmill.build(ARTICLES, "search-root", stages="idf", spark=False)
corpus = corpusmill.open("search-root")

for hit in corpus.search("ocean tides moon", 3):
    print(f"{hit['score']:.2f} {hit['title']}")
print([hit["id"] for hit in corpus.search("tea NOT title:coffee", boolean=True)])
print(corpus.sql("SELECT term, df FROM idf ORDER BY df DESC, term LIMIT 3").to_pylist())
