"""Reading many things in order, with threads that work ahead of whoever takes the results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_REQUESTS_AT_ONCE = 64


def threads_for(location: str) -> int:
    """How many threads to use for small reads. A local disk answers sooner than a thread does."""
    return _REQUESTS_AT_ONCE if "://" in location else 0


def read_ahead(
    read: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yield the result for each item, in order. At most `threads` of them wait in memory."""
    if not threads:
        yield from map(read, items)
        return
    from concurrent.futures import ThreadPoolExecutor  # a local query starts faster without it

    left = iter(items)
    with ThreadPoolExecutor(threads) as pool:
        ahead = deque(pool.submit(read, item) for item in islice(left, threads))
        while ahead:
            result = ahead.popleft().result()
            ahead.extend(pool.submit(read, item) for item in islice(left, 1))
            yield result
