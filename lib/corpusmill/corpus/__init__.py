"""Documents, segments, tokens and the vocabulary."""
