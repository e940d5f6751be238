"""Train GloVe on the word pairs of ROOT."""

from corpusmill.cli import run_job

run_job("glove")
