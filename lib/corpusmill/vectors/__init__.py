"""Word co-occurrence, PPMI and word vectors."""
