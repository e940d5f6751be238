"""A Spark pipeline from a corpus to a search index, link ranks, n-grams and PPMI.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from corpusmill.api import (
    Corpus,
    LanguageModel,
    Model,
    WordVectors,
    analyze,
    build,
    evaluate,
    gc,
    import_arpa,
    import_vectors,
    open,
    open_lm,
    open_model,
    open_vectors,
    refresh,
    rollback,
    score_corpus,
    score_predictions,
    search_topics,
    train_classifier,
    train_regressor,
    train_tagger,
    verify,
)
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
    "evaluate",
    "gc",
    "import_arpa",
    "import_vectors",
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
