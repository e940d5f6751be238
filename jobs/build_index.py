"""Invert the segments of ROOT into postings with positions."""

from corpusmill.cli import run_job

run_job("index")
