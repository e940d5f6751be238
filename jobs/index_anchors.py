"""Index the anchor text of ROOT under the documents that its links point to."""

from corpusmill.cli import run_job

run_job("anchors")
