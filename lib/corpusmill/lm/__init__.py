"""How often does an n-gram occur, and how likely is a text?

Tokens come in. The `ngrams` stage stores counts with stupid-backoff scores. The `lm` stage
estimates a backoff model as KenLM does: adjusted counts, discounts, interpolation. A model answers
queries, filters a corpus by perplexity, and is read and written as ARPA.
"""
