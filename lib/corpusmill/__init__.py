"""A Spark pipeline from a corpus to a search index, link ranks, n-grams and PPMI.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from corpusmill.api import (
    Corpus,
    LanguageModel,
    analyze,
    build,
    evaluate,
    gc,
    import_arpa,
    open,
    open_lm,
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
    "__version__",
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
