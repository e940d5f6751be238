"""Estimate a Kneser-Ney model, ask it, and split a corpus by its perplexity."""

from pathlib import Path

import corpusmill

ARTICLES = Path(corpusmill.__file__).parent / "demo" / "articles.jsonl"

corpusmill.build(ARTICLES, "lm-root", stages="lm", spark=False)

model = corpusmill.open_lm("lm-root")
print("after 'around the':", model.next("around the", 1, start=False)[0]["word"])
print("perplexity:", round(model.sentence("The Earth orbits the Sun.")["perplexity"], 1))

scored = corpusmill.score_corpus("lm-root", ARTICLES, "scored", split=True, spark=False)
print({part: counts["documents"] for part, counts in scored["parts"].items()})
