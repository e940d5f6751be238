"""Drop documents with the filter of `plugin/`. First: pip install examples/plugin"""

from pathlib import Path

import corpusmill

Path("posts.csv").write_text("id,text\nloud,BUY TEA NOW\ncalm,Time for tea\n")
settings = {"filters.plugins": "shouting"}
corpusmill.build("posts.csv", "filter-root", stages="idf", settings=settings, spark=False)

print(corpusmill.open("filter-root").sql("SELECT id, rule FROM dropped").to_pylist())
