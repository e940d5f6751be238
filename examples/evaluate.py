"""Write a TREC run, and compare two ranking models on judged topics."""

from pathlib import Path

import corpusmill

ARTICLES = Path(corpusmill.__file__).parent / "demo" / "articles.jsonl"

corpusmill.build(ARTICLES, "eval-root", stages="idf", spark=False)
Path("topics.tsv").write_text("1\tocean tides\n2\thot drink from leaves\n")
Path("qrels.txt").write_text("1 0 moon 1\n2 0 tea 1\n")

corpusmill.search_topics("eval-root", "topics.tsv", "bm25.run", depth=2)
print(Path("bm25.run").read_text())

systems = corpusmill.evaluate(
    "eval-root", topics="topics.tsv", qrels="qrels.txt", models=["bm25", "tf"]
)
for name, system in systems.items():
    print(name, "AP", round(system["AP"], 3))
