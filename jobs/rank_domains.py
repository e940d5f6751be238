"""Build and rank the graph of the registered domains of ROOT."""

from corpusmill.cli import run_job

run_job("domains")
