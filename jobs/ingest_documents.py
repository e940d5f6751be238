"""Read inputs into segments: ROOT [INPUT...] [--links FILE]."""

from corpusmill.cli import run_job

run_job("ingest")
