"""Estimate the language model of ROOT."""

from corpusmill.cli import run_job

run_job("lm")
