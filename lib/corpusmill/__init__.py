"""A Spark pipeline from a corpus to a search index, link ranks, n-grams and PPMI.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from corpusmill.api import (
    Corpus,
    LanguageModel,
    WordVectors,
    Model,
    open_model,
    score_predictions,
    train_classifier,
    train_regressor,
    train_tagger,
    analyze,
    build,
    evaluate,
    gc,
    import_arpa,
    import_vectors,
    open,
    open_lm,
    open_vectors,
    refresh,
    rollback,
    score_corpus,
    search_topics,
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
    "RejectsError",
    "WordVectors",
    "__version__",
    "Model",
    "open_model",
    "score_predictions",
    "train_classifier",
    "train_regressor",
    "train_tagger",
    "analyze",
    "build",
    "evaluate",
    "gc",
    "import_arpa",
    "import_vectors",
    "open",
    "open_lm",
    "open_vectors",
    "refresh",
    "rollback",
    "score_corpus",
    "search_topics",
    "verify",
]
