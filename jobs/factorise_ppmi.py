"""Make word vectors of the PPMI matrix of ROOT, by SVD."""

from corpusmill.cli import run_job

run_job("svd")
