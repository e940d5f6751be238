"""Flushing local files to the disk while the work goes on.

A record must not outlive, in a power cut, the data that it lists. So a thread waits for its files
before it makes a record, and so does a task before it reports.
"""

import os
import threading


class _Sync(threading.Thread):
    failure: OSError | None = None

    def __init__(self, path: str) -> None:
        super().__init__()
        self._descriptor = os.open(path, os.O_RDONLY)

    def run(self) -> None:
        try:
            os.fsync(self._descriptor)
        except OSError as error:
            self.failure = error
        finally:
            os.close(self._descriptor)


class _Started(threading.local):
    def __init__(self) -> None:
        self.syncs: list[_Sync] = []


_MOST_AT_ONCE = 64
_started = _Started()


def start_sync(path: str) -> None:
    if len(_started.syncs) >= _MOST_AT_ONCE:
        finish_syncs()
    sync = _Sync(path)
    sync.start()
    _started.syncs.append(sync)


def finish_syncs() -> None:
    """Wait for those that this thread has started, and raise the first failure."""
    syncs, _started.syncs = _started.syncs, []
    for sync in syncs:
        sync.join()
    for sync in syncs:
        if sync.failure:
            raise sync.failure
