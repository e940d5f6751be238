"""Count the n-grams of ROOT, with stupid-backoff scores."""

from corpusmill.cli import run_job

run_job("ngrams")
