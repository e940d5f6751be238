"""Keeping a Python worker of Spark light, which it reuses from task to task."""

import gc
import sys
import zipimport
from functools import lru_cache

import pyarrow as pa

from corpusmill.engine.malloc import trim_heap
from corpusmill.store.reader import forget_footers

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""A segment's links are many small objects, which frequent collections would walk in vain."""
_OBJECTS_WORTH_FREEZING = 10_000
"""So many outlive a task when it has loaded libraries or kernels."""


def prepare_for_task(step: str) -> None:
    """Drop what earlier tasks have left. `step` is the same for tasks that do the same work."""
    _lighten_worker()
    forget_footers()
    _release_freed_memory(step)


def _lighten_worker() -> None:
    """Spare a reused worker up to 100 ms a task.

    Between tasks it collects garbage, which walks every object of numba, and re-reads the
    directory of each zip file that it has imported from. Dropped importers are remade on demand.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if len(gc.get_objects()) > _OBJECTS_WORTH_FREEZING:
        gc.freeze()
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]


@lru_cache(maxsize=1)
def _release_freed_memory(step: str) -> None:
    """Release memory once for each step: its tasks reuse what they free, other work would not."""
    pa.default_memory_pool().release_unused()
    trim_heap()
