"""The Python API. Results are the plain values that the command line prints with `--json`."""

from corpusmill.api.asking import Corpus, analyze, open
from corpusmill.api.building import build, refresh
from corpusmill.api.evaluating import evaluate, search_topics
from corpusmill.api.language import LanguageModel, open_lm
from corpusmill.api.scoring import import_arpa, score_corpus
from corpusmill.api.upkeep import gc, rollback, verify

__all__ = [
    "Corpus",
    "LanguageModel",
    "analyze",
    "build",
    "evaluate",
    "gc",
    "import_arpa",
    "open",
    "open_lm",
    "refresh",
    "rollback",
    "score_corpus",
    "search_topics",
    "verify",
]
