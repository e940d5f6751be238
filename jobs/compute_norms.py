"""Compute the tf-idf norms of ROOT, which cosines need."""

from corpusmill.cli import run_job

run_job("norms")
