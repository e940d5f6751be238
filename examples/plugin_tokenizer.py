"""Index with the tokenizer of `plugin/`. First: pip install examples/plugin"""

from pathlib import Path

import corpusmill

Path("posts.csv").write_text("id,text\ntagged,Time for #tea\nplain,Time for tea\n")
settings = {"text.tokenizer": "social"}
corpusmill.build("posts.csv", "tokenizer-root", stages="idf", settings=settings, spark=False)

print([hit["id"] for hit in corpusmill.open("tokenizer-root").search("#tea")])
