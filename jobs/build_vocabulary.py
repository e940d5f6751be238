"""Number the words of ROOT, for n-grams and pairs."""

from corpusmill.cli import run_job

run_job("vocabulary")
