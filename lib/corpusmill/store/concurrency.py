"""Reads that do not depend on each other. From object storage they are sent at the same time."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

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
    with ThreadPoolExecutor(min(len(items), _MOST_REQUESTS)) as threads:
        return list(threads.map(read, items))
