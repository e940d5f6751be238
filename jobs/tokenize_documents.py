"""Cut the documents of ROOT into sentences and tokens."""

from corpusmill.cli import run_job

run_job("tokenize")
