"""Word vectors from PPMI and a truncated SVD."""

from pathlib import Path

import corpusmill

ARTICLES = Path(corpusmill.__file__).parent / "demo" / "articles.jsonl"

corpusmill.build(
    ARTICLES, "vectors-root", stages="svd", settings={"svd.dimensions": 50}, spark=False
)

vectors = corpusmill.open_vectors("vectors-root")
print([neighbour["word"] for neighbour in vectors.similar("tea", 5)])
