"""Saving the vectors of an iteration now and then, so that a killed run can go on from there.

Each save is a folder `STEP-ATTEMPT` of vector pieces, and counts once its record is written.
"""

import logging
import time
import uuid
from contextlib import suppress
from functools import partial

import numpy as np
import xxhash

from corpusmill.errors import CorpusmillError
from corpusmill.graph.iteration import EachPiece, Handle, Outcome, Workspace
from corpusmill.store.records import Json, create_record, read_record
from corpusmill.store.storage import Storage

LEAST_SECONDS_APART = 3.0
WORK_PER_SAVE = 20
"""The steps between two saves take at least so many times as long as the last save did."""

log = logging.getLogger("corpusmill")


class Checkpoints:
    """It lives where the loop over steps runs: on the driver, or in the single task."""

    def __init__(self, space: Workspace, each: EachPiece) -> None:
        self._space, self._each = space, each
        self._due = time.monotonic() + LEAST_SECONDS_APART

    def resume(self) -> Outcome | None:
        """The state after the last saved step, its vectors filed under that step."""
        folder = self._space.checkpoints
        if folder is None or (state := _last_state(folder)) is None:
            return None
        pieces = self._each(partial(_restore, self._space, folder, state))
        if any(piece is None for piece in pieces):
            log.warning("the saved iteration is damaged or gone, so this one starts over")
            folder.delete_folder("")
            return None
        columns = {name: [piece[name] for piece in pieces] for name in state["columns"]}
        return Outcome(columns, state["residuals"])

    def offer(self, state: Outcome) -> None:
        """Save the state if that is due, and then remove the saves before it."""
        folder, started = self._space.checkpoints, time.monotonic()
        if folder is None or started < self._due:
            return
        step = len(state.residuals)
        name = f"{step}-{uuid.uuid4().hex}"
        pieces = self._each(partial(_save, self._space, folder, name, state.columns))
        record = {"columns": list(state.columns), "pieces": pieces, "residuals": state.residuals}
        with suppress(FileNotFoundError):  # a racing writer has finished, and cleared the folder
            create_record(folder, f"{name}/state.json", record)
            for earlier in _saves(folder):
                if _step_of(earlier) < step:
                    folder.delete_folder(earlier)
        log.info("    iteration %d saved, residual %.2g", step, state.residuals[-1])
        now = time.monotonic()
        self._due = now + max(LEAST_SECONDS_APART, WORK_PER_SAVE * (now - started))


def last_saved_step(folder: Storage) -> int:
    """0 if none is saved."""
    state = _last_state(folder)
    return len(state["residuals"]) if state else 0


def _step_of(name: str) -> int:
    return int(name.partition("-")[0])


def _saves(folder: Storage) -> list[str]:
    """The latest first."""
    names = (name for name in folder.names("") if name.partition("-")[0].isdecimal())
    return sorted(names, key=_step_of, reverse=True)


def _last_state(folder: Storage) -> Json | None:
    for name in _saves(folder):
        try:
            if state := read_record(folder, f"{name}/state.json"):
                return state
        except CorpusmillError as error:
            log.warning("%s, so that saved iteration is passed over", error)
    return None


def _save(
    space: Workspace, folder: Storage, name: str, columns: dict[str, list[Handle]], piece: int
) -> tuple[str, str]:
    """The file that holds this piece of every vector, and its checksum."""
    path, checksum = f"{name}/{uuid.uuid4().hex}.f64", xxhash.xxh3_128()
    with suppress(FileNotFoundError), folder.write(path) as stream:  # as in `offer`
        for handles in columns.values():
            values = space.vectors.load(handles[piece])
            checksum.update(values.data)
            stream.write(values.data)
    return path, checksum.hexdigest()


def _restore(
    space: Workspace, folder: Storage, state: Json, piece: int
) -> dict[str, Handle] | None:
    path, checksum = state["pieces"][piece]
    content = folder.read(path)
    if content is None or xxhash.xxh3_128_hexdigest(content) != checksum:
        return None
    vectors = np.frombuffer(content).reshape(len(state["columns"]), -1)
    save = partial(space.vectors.save, len(state["residuals"]))
    return dict(zip(state["columns"], map(save, vectors), strict=True))
