"""Which documents answer a query? A snapshot's index and a query go in, and ranked hits come out.

`searcher` opens the index. A query is parsed into clauses (`query`, or `syntax` and `boolean`),
a model of `similarity` scores the postings of each (`scorers`), and `top_k` sums the scores.
`dense` ranks by embeddings instead. All of it runs in one process, without Spark.
"""
