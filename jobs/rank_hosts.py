"""Build and rank the host graph of ROOT."""

from corpusmill.cli import run_job

run_job("hosts")
