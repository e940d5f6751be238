"""Keeping `gc` and writers apart. Writers do not exclude each other: publishing settles that.

Each side leaves its lease and then looks for the other's, so at least one of two sees the other.
A lease is renewed while its holder runs, and lapses when the holder is killed.
"""

import os
import re
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpusmill.errors import ConflictError
from corpusmill.store.records import fingerprint
from corpusmill.store.storage import Storage

LEASE = re.compile(r"leases/(writer|gc)-([0-9a-f]{12})-(\d+)-[0-9a-f]{8}")

_RENEWAL_SECONDS = 60
_LAPSE_SECONDS = 15 * 60
_WAIT_SECONDS = 10 * 60


def _machine() -> str:
    """Names the space in which process ids mean the same."""
    parts = [socket.gethostname()]
    with suppress(OSError):
        parts += [
            Path("/proc/sys/kernel/random/boot_id").read_text(),
            os.readlink("/proc/self/ns/pid"),
        ]
    return fingerprint(parts)[:12]


class Lease:
    def __init__(self, storage: Storage, role: str) -> None:
        self._storage = storage
        self.name = f"leases/{role}-{_machine()}-{os.getpid()}-{os.urandom(4).hex()}"

    def renew(self) -> None:
        with self._storage.write(self.name, durable=False) as stream:
            stream.write(b"\n")

    def others(self) -> dict[str, str]:
        """The role of each other lease that still holds. Ages go by the storage's own clock."""
        times = {file.name: file.modified_ns for file in self._storage.files("leases")}
        return {
            name: match[1]
            for name, modified_ns in times.items()
            if name != self.name
            and (match := LEASE.fullmatch(name))
            and times[self.name] - modified_ns < _LAPSE_SECONDS * 1e9
            and (match[2] != _machine() or _is_running(int(match[3])))
        }


def _is_running(process: int) -> bool:
    try:
        with suppress(PermissionError):
            os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


@contextmanager
def hold(storage: Storage, role: str) -> Iterator[Lease]:
    lease, released = Lease(storage, role), threading.Event()

    def keep_renewing() -> None:
        while not released.wait(_RENEWAL_SECONDS):
            with suppress(OSError):
                lease.renew()

    lease.renew()
    threading.Thread(target=keep_renewing, daemon=True).start()
    try:
        yield lease
    finally:
        released.set()
        with suppress(OSError):
            storage.delete(lease.name)


@contextmanager
def writing(storage: Storage) -> Iterator[None]:
    """While this is held, and once any running `gc` has ended, nothing is removed."""
    with hold(storage, "writer") as lease:
        deadline = time.monotonic() + _WAIT_SECONDS
        while "gc" in lease.others().values():
            if time.monotonic() > deadline:
                raise ConflictError(f"gc is still running on {storage.location}. Try again later.")
            time.sleep(1)
        yield
