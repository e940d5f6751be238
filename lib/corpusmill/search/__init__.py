"""Which documents answer a query? A snapshot's index and a query go in, and ranked hits come out.

`searcher` opens the index. A query is parsed into `clauses` (`query`, or `syntax` and `boolean`),
each with its `readings` in the languages of the index, which take in other `word_forms`.
`matching` finds their postings, one of the `ranking_models` scores them (`scorers`), and `top_k`
sums the scores. A `prior` and the parts of `web` add to them, `feedback` expands the query, and
`ranking` leads through these steps to `hits`.

`batch` gives the same hits for many queries at once. `dense` ranks by embeddings instead, and
`phrase_count` counts a word sequence exactly. All of it runs in one process, without Spark.
"""
