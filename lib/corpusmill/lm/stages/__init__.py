"""The `ngrams` and `lm` stages, and the shuffle that gives `lm` its adjusted counts."""
