"""What does the model `web` know beyond BM25F?

`model` has its term weights and the stages that it draws on. `other_forms` widens the words of a
query, `nearness` finds the best of a document's `passages`, and `query_language` tells which
language the query is likely in.
"""
