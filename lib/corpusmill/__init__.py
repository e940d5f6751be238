"""A Spark pipeline from a corpus to a search index, link ranks, n-grams and word vectors.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from corpusmill.api.asking import Corpus, analyze, open, open_vectors
from corpusmill.api.building import build, refresh
from corpusmill.api.changes import diff
from corpusmill.api.evaluating import evaluate, search_topics
from corpusmill.api.language import LanguageModel, open_lm
from corpusmill.api.models import Model, open_model, score_predictions
from corpusmill.api.scoring import import_arpa, score_corpus
from corpusmill.api.training import train_classifier, train_regressor, train_tagger
from corpusmill.api.upkeep import gc, migrate, rollback, verify
from corpusmill.api.vectors import WordVectors, import_vectors
from corpusmill.errors import ConflictError, CorpusmillError, InputError, RejectsError
from corpusmill.version import __version__

__all__ = [
    "ConflictError",
    "Corpus",
    "CorpusmillError",
    "InputError",
    "LanguageModel",
    "Model",
    "RejectsError",
    "WordVectors",
    "__version__",
    "analyze",
    "build",
    "diff",
    "evaluate",
    "gc",
    "import_arpa",
    "import_vectors",
    "migrate",
    "open",
    "open_lm",
    "open_model",
    "open_vectors",
    "refresh",
    "rollback",
    "score_corpus",
    "score_predictions",
    "search_topics",
    "train_classifier",
    "train_regressor",
    "train_tagger",
    "verify",
]
