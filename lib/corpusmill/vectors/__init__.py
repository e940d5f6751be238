"""Which words occur together, and which are used in the same way?

In come the tokens of the corpus, or a file of vectors. Out go co-occurrence counts, their PPMI,
and dense vectors by SVD, word2vec or GloVe, which `KeyedVectors` opens for queries.
"""
