"""Compute df and idf of ROOT, and the directory that search needs."""

from corpusmill.cli import run_job

run_job("idf")
