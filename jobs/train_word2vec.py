"""Train word2vec on the tokens of ROOT."""

from corpusmill.cli import run_job

run_job("word2vec")
