"""Rank the nodes of ROOT by PageRank."""

from corpusmill.cli import run_job

run_job("pagerank")
