"""A Spark pipeline from a corpus to a search index, link ranks, n-grams and word vectors.

The public API is the names in `__init__.pyi`, and those in `corpusmill.plugins`. All else is
private. Each name is imported when it is first used, so that a task loads only its own stage.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
