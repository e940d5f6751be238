"""Build the stage of `plugin/`, and read its view. First: pip install examples/plugin"""

from pathlib import Path

import corpusmill

ARTICLES = Path(corpusmill.__file__).parent / "demo" / "articles.jsonl"

settings = {"reading.words_per_minute": 180}
corpusmill.build(ARTICLES, "stage-root", stages="reading_time", settings=settings, spark=False)

longest = "SELECT id, words, seconds FROM reading_time ORDER BY words DESC LIMIT 3"
print(corpusmill.open("stage-root").sql(longest).to_pylist())
