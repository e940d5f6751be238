"""Run every stale stage. Takes the arguments of `corpusmill build`."""

from corpusmill.cli import run_job

run_job("build")
