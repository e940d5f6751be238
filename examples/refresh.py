"""Add a document to a root, delete another, and see what changed."""

from pathlib import Path

import corpusmill

ARTICLES = Path(corpusmill.__file__).parent / "demo" / "articles.jsonl"

corpusmill.build(ARTICLES, "refresh-root", stages="idf", spark=False)

Path("new.jsonl").write_text('{"id": "mate", "title": "Mate", "text": "A drink like tea."}\n')
Path("gone.txt").write_text("coffee\n")
corpusmill.refresh("refresh-root", "new.jsonl", delete="gone.txt", spark=False)

print(corpusmill.diff("refresh-root"))
print("verified:", corpusmill.verify("refresh-root")["ok"])
