"""Measure the documents of ROOT for filters, and for the view `signals`."""

from corpusmill.cli import run_job

run_job("signals")
