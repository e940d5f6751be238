"""Embed the documents of ROOT with a pre-trained encoder."""

from corpusmill.cli import run_job

run_job("embed")
