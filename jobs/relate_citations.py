"""Find the co-cited and coupled nodes of each node of ROOT."""

from corpusmill.cli import run_job

run_job("citations")
