"""Weigh the word pairs of ROOT by positive PMI."""

from corpusmill.cli import run_job

run_job("ppmi")
