"""Flushing local files to the disk, many at a time, which costs a third of flushing each.

A record must not outlive, in a power cut, the data that it lists. So a thread flushes its files
before it makes a record, and so does a task before it reports.
"""

import os
import threading
from contextlib import suppress

from corpusmill.io.read_ahead import read_ahead

_THREADS = 16
_MOST_WAITING = 1024


class _Written(threading.local):
    def __init__(self) -> None:
        self.paths: list[str] = []


_written = _Written()


def sync_later(path: str) -> None:
    _written.paths.append(path)
    if len(_written.paths) >= _MOST_WAITING:
        sync_written()


def sync_written() -> None:
    """Flush all that this thread has written."""
    paths, _written.paths = _written.paths, []
    list(read_ahead(_sync, paths, _THREADS if len(paths) > _THREADS else 0))


def _sync(path: str) -> None:
    with suppress(FileNotFoundError), open(path, "rb") as file:  # a scratch file may be gone
        os.fsync(file.fileno())
