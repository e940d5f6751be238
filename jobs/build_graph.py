"""Number the nodes of ROOT and sort its links into blocks."""

from corpusmill.cli import run_job

run_job("graph")
