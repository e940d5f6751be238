"""Which documents share a run of words with an item of a test set?

Punctuation moves the boundaries of words, so a run is known by its letters and digits alone. A
document has the run if it has those in a row, from the start of a word to the end of one. There,
punctuation within a word counts as a boundary too.

`sources` and `items` read a test set, and `prepare` stores it with the sorted hashes of its runs.
`candidates` passes the documents through a Bloom filter, and `join` looks up what gets through.
"""
