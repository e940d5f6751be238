"""Refresh a root. Takes the arguments of `corpusmill refresh`."""

from corpusmill.cli import run_job

run_job("refresh")
