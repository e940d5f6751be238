"""Compute the impact factors of the venues of ROOT."""

from corpusmill.cli import run_job

run_job("impact")
