"""The Python API. Results are the plain values that the command line prints with `--json`."""

from corpusmill.api.asking import Corpus, analyze, open
from corpusmill.api.building import build, refresh
from corpusmill.api.evaluating import evaluate, search_topics
from corpusmill.api.upkeep import gc, rollback, verify

__all__ = [
    "Corpus",
    "analyze",
    "build",
    "evaluate",
    "gc",
    "open",
    "refresh",
    "rollback",
    "search_topics",
    "verify",
]
