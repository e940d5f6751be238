"""Checkpoints of a long loop, from which a killed run resumes.

Each is a folder `STEP-ATTEMPT`, and counts once its record is written. All of a stage's are removed
when it is built.
"""

import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from corpusmill.errors import CorpusmillError, DamagedRecord
from corpusmill.store.records import Json, create_record, read_record
from corpusmill.store.storage import Storage

LEAST_SECONDS_APART = 3.0
WORK_PER_SAVE = 20
"""The steps between two saves take at least so many times as long as the last save did."""
_KEYS_OF_RECORDS = frozenset({"format", "checksum"})

log = logging.getLogger("corpusmill")


class Checkpoint(NamedTuple):
    """The folder with the files of one step, and what was recorded with them."""

    step: int
    storage: Storage
    state: Json


class Checkpoints:
    """The checkpoints in a `StageContext.checkpoint_folder`. Make this where the loop runs."""

    def __init__(self, folder: Storage) -> None:
        self._folder = folder
        self._due = time.monotonic() + LEAST_SECONDS_APART

    def last(self) -> Checkpoint | None:
        """The checkpoint of the highest step, if an earlier run or attempt has saved any."""
        for name in self._names():
            try:
                state = read_record(self._folder, f"{name}/state.json")
                if state is not None:
                    return Checkpoint(_step_of(name), self._folder.within(name), state)
            except DamagedRecord as error:
                log.warning("%s, so that checkpoint is passed over", error)
        return None

    def save_if_due(self, step: int, write: Callable[[Storage], Json]) -> bool:
        """Save a checkpoint in place of earlier ones, if that costs under a twentieth of the time.

        `write` puts its files in a new folder, and returns the state to record. That cannot have
        the keys `format` and `checksum`.
        """
        started = time.monotonic()
        if started < self._due:
            return False
        name = f"{step}-{uuid.uuid4().hex}"
        with suppress(FileNotFoundError):  # a racing writer has finished, and cleared the folder
            state = write(self._folder.within(name))
            if taken := _KEYS_OF_RECORDS.intersection(state):
                raise CorpusmillError(
                    f"the state of a checkpoint cannot have the key {min(taken)!r}. Rename it."
                )
            create_record(self._folder, f"{name}/state.json", state)
            for earlier in self._names():
                if _step_of(earlier) < step:
                    self._folder.delete_folder(earlier)
        now = time.monotonic()
        self._due = now + max(LEAST_SECONDS_APART, WORK_PER_SAVE * (now - started))
        return True

    def start_over(self) -> None:
        """Delete all, if the last one's files are damaged or gone. A failed read is no reason."""
        log.warning("the checkpoint is damaged or gone, so the work starts over")
        self._folder.delete_folder("")

    def _names(self) -> list[str]:
        """The names of the checkpoints, the latest first."""
        names = (name for name in self._folder.names("") if name.partition("-")[0].isdecimal())
        return sorted(names, key=_step_of, reverse=True)


def _step_of(name: str) -> int:
    return int(name.partition("-")[0])
