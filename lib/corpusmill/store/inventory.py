"""Which files of a root are there at their size. Their bytes are checked when they are read."""

from collections.abc import Iterable, Sequence
from itertools import chain

from corpusmill.store.concurrency import read_each
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile

_MOST_BATCHES, _LEAST_NAMES = 256, 16


class Inventory:
    """Remembers the files that it has found, so it must not be kept beyond one run."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._found: set[str] = set()

    def missing(self, files: Iterable[DataFile]) -> list[DataFile]:
        sought = [file for file in files if file.path not in self._found]
        sizes = self._sizes([file.path for file in sought])
        found = (f.path for f, size in zip(sought, sizes, strict=True) if size == f.size_bytes)
        self._found.update(found)
        return [file for file in sought if file.path not in self._found]

    def has_records(self, names: Iterable[str]) -> bool:
        sought = [name for name in names if name not in self._found]
        if None in self._sizes(sought):
            return False
        self._found.update(sought)
        return True

    def _sizes(self, names: Sequence[str]) -> list[int | None]:
        step = max(len(names) // _MOST_BATCHES + 1, _LEAST_NAMES)
        batches = (list(names[start : start + step]) for start in range(0, len(names), step))
        return list(chain(*read_each(self._storage, self._storage.sizes, batches)))
