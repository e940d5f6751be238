"""The jobs that score a corpus and that import an ARPA file, with their steps."""
