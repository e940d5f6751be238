"""Reads that do not depend on each other. From object storage they are sent at the same time."""

from collections.abc import Callable, Iterable
from operator import call
from typing import Any, TypeVar

from corpusmill.store.storage import Storage

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_REQUESTS = 64


def read_each(
    storage: Storage, read: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """The result for each item, in order. A local disk answers sooner than a thread starts."""
    items = list(items)
    if storage.is_local or len(items) < 2:
        return list(map(read, items))
    from concurrent.futures import ThreadPoolExecutor  # a local query starts faster without it

    with ThreadPoolExecutor(min(len(items), _MOST_REQUESTS)) as threads:
        return list(threads.map(read, items))


def at_once(storage: Storage, reads: Iterable[Callable[[], Any]]) -> list[Any]:
    """As `read_each`, for reads of different kinds."""
    return read_each(storage, call, reads)
