"""Checkpoints of a power iteration, from which a killed run resumes.

Each is a folder `STEP-ATTEMPT` with a file for each block. It counts once its record is written.
"""

import logging
import time
import uuid
from contextlib import suppress
from functools import partial

import numpy as np
import xxhash

from corpusmill.errors import CorpusmillError
from corpusmill.graph.power_iteration import MapBlocks, PowerIteration, Scores, VectorBlock, load
from corpusmill.store.records import Json, create_record, read_record
from corpusmill.store.storage import Storage

LEAST_SECONDS_APART = 3.0
WORK_PER_SAVE = 20
"""The steps between two saves take at least so many times as long as the last save did."""

log = logging.getLogger("corpusmill")


class Checkpoints:
    """It lives where the loop over steps runs: on the driver, or in the single task."""

    def __init__(self, iteration: PowerIteration, map_blocks: MapBlocks) -> None:
        self._iteration = iteration
        self._map_blocks = map_blocks
        self._due = time.monotonic() + LEAST_SECONDS_APART

    def resume(self) -> Scores | None:
        """Restore the scores of the last checkpoint, saving its vectors under its step."""
        folder = self._iteration.checkpoints
        if folder is None or (state := _last_state(folder)) is None:
            return None
        blocks = self._map_blocks(partial(_restore, self._iteration, folder, state))
        if any(block is None for block in blocks):
            log.warning("the saved iteration is damaged or gone, so this one starts over")
            folder.delete_folder("")
            return None
        vectors = {name: [block[name] for block in blocks] for name in state["columns"]}
        return Scores(vectors, state["residuals"])

    def save_if_due(self, scores: Scores) -> None:
        """A new checkpoint replaces the earlier ones."""
        folder = self._iteration.checkpoints
        started = time.monotonic()
        if folder is None or started < self._due:
            return
        step = len(scores.residuals)
        name = f"{step}-{uuid.uuid4().hex}"
        files = self._map_blocks(partial(_save, folder, name, scores))
        record = {"columns": list(scores.vectors), "pieces": files, "residuals": scores.residuals}
        with suppress(FileNotFoundError):  # a racing writer has finished, and cleared the folder
            create_record(folder, f"{name}/state.json", record)
            for earlier in _checkpoint_names(folder):
                if _step_of(earlier) < step:
                    folder.delete_folder(earlier)
        log.info("    iteration %d saved, residual %.2g", step, scores.residuals[-1])
        now = time.monotonic()
        self._due = now + max(LEAST_SECONDS_APART, WORK_PER_SAVE * (now - started))


def last_saved_step(folder: Storage) -> int:
    state = _last_state(folder)
    return len(state["residuals"]) if state else 0


def _step_of(name: str) -> int:
    return int(name.partition("-")[0])


def _checkpoint_names(folder: Storage) -> list[str]:
    """List the checkpoints, the latest first."""
    names = (name for name in folder.names("") if name.partition("-")[0].isdecimal())
    return sorted(names, key=_step_of, reverse=True)


def _last_state(folder: Storage) -> Json | None:
    for name in _checkpoint_names(folder):
        try:
            if state := read_record(folder, f"{name}/state.json"):
                return state
        except CorpusmillError as error:
            log.warning("%s, so that saved iteration is passed over", error)
    return None


def _save(folder: Storage, name: str, scores: Scores, block: int) -> tuple[str, str]:
    """Write this block of every vector to one file, and return its path and checksum."""
    path = f"{name}/{uuid.uuid4().hex}.f64"
    checksum = xxhash.xxh3_128()
    with suppress(FileNotFoundError), folder.write(path) as stream:  # as in `save_if_due`
        for vector in scores.vectors.values():
            values = load(vector[block])
            checksum.update(values.data)
            stream.write(values.data)
    return path, checksum.hexdigest()


def _restore(
    iteration: PowerIteration, folder: Storage, state: Json, block: int
) -> dict[str, VectorBlock] | None:
    path, checksum = state["pieces"][block]
    content = folder.read(path)
    if content is None or xxhash.xxh3_128_hexdigest(content) != checksum:
        return None
    vectors = np.frombuffer(content).reshape(len(state["columns"]), -1)
    save = partial(iteration.save, len(state["residuals"]))
    return dict(zip(state["columns"], map(save, vectors), strict=True))
