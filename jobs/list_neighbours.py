"""Store the edges of ROOT by source and by target."""

from corpusmill.cli import run_job

run_job("adjacency")
