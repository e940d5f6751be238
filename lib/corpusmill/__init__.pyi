from .api.build import build, refresh
from .api.classify import (
    Model,
    open_model,
    score_predictions,
    train_classifier,
    train_regressor,
    train_tagger,
)
from .api.corpus import Corpus, open
from .api.evaluation import evaluate, search_topics
from .api.experiments import Experiment, experiment, retrieve
from .api.index import analyze
from .api.lm import LanguageModel, import_arpa, open_lm, score_corpus
from .api.maintenance import check_run, gc, migrate, rollback, verify
from .api.sql import diff
from .api.vectors import WordVectors, import_vectors, open_vectors
from .errors import ConflictError, CorpusmillError, InputError, RejectsError
from .version import __version__

__all__ = [
    "ConflictError",
    "Corpus",
    "CorpusmillError",
    "Experiment",
    "InputError",
    "LanguageModel",
    "Model",
    "RejectsError",
    "WordVectors",
    "__version__",
    "analyze",
    "build",
    "check_run",
    "diff",
    "evaluate",
    "experiment",
    "gc",
    "import_arpa",
    "import_vectors",
    "migrate",
    "open",
    "open_lm",
    "open_model",
    "open_vectors",
    "refresh",
    "retrieve",
    "rollback",
    "score_corpus",
    "score_predictions",
    "search_topics",
    "train_classifier",
    "train_regressor",
    "train_tagger",
    "verify",
]
