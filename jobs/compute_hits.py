"""Score the hubs and authorities of ROOT."""

from corpusmill.cli import run_job

run_job("hits")
