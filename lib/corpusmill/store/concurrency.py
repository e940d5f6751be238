"""Reads that do not depend on each other. From object storage they are sent at the same time."""

from collections.abc import Callable, Iterable, Iterator
from operator import call
from typing import Any, TypeVar

from corpusmill.io.read_ahead import read_ahead, threads_for
from corpusmill.store.storage import Storage

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS_FOR_WHOLE_FILES = 16


def read_each(
    storage: Storage, read: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """The result for each item, in order."""
    items = list(items)
    if len(items) < 2:
        return list(map(read, items))
    return list(read_ahead(read, items, threads_for(storage.location)))


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `read_each`, for work on whole files, which gains by threads on a local disk too."""
    return read_ahead(work, items, _THREADS_FOR_WHOLE_FILES)


def at_once(storage: Storage, reads: Iterable[Callable[[], Any]]) -> list[Any]:
    """As `read_each`, for reads of different kinds."""
    return read_each(storage, call, reads)
