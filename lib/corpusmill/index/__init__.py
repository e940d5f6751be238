"""The inverted index and the term statistics."""
