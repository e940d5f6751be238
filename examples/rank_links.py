"""PageRank and HITS of an edge list."""

from pathlib import Path

import corpusmill

Path("links.tsv").write_text("home\tabout\nhome\tblog\nblog\thome\nabout\thome\nblog\tabout\n")
corpusmill.build(out="links-root", links="links.tsv", stages="pagerank,hits", spark=False)

graph = corpusmill.open("links-root")
for by in ("pagerank", "hub"):
    print(by, [(node["id"], round(node["score"], 3)) for node in graph.ranks(by)])
