"""The vectors of a power iteration in a checkpoint, as a file for each block."""

import logging
import uuid
from contextlib import suppress
from functools import partial

import numpy as np
import xxhash

from corpusmill.graph.power_iteration import MapBlocks, PowerIteration, Scores, VectorBlock, load
from corpusmill.pipeline.checkpoints import Checkpoint, Checkpoints
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage

log = logging.getLogger("corpusmill")


class SavedScores:
    """Saves and restores scores where the loop runs: on the driver, or in the single task."""

    def __init__(self, iteration: PowerIteration, map_blocks: MapBlocks) -> None:
        self._iteration = iteration
        self._map_blocks = map_blocks
        self._checkpoints = Checkpoints(iteration.checkpoints) if iteration.checkpoints else None

    def resume(self) -> Scores | None:
        """Restore the scores of the last checkpoint, saving its vectors under its step."""
        if self._checkpoints is None or (saved := self._checkpoints.last()) is None:
            return None
        blocks = self._map_blocks(partial(_restore, self._iteration, saved))
        if any(block is None for block in blocks):
            self._checkpoints.start_over()
            return None
        vectors = {name: [block[name] for block in blocks] for name in saved.state["columns"]}
        return Scores(vectors, saved.state["residuals"])

    def save_if_due(self, scores: Scores) -> None:
        def write(folder: Storage) -> Json:
            files = self._map_blocks(partial(_save, folder, scores))
            return {"columns": list(scores.vectors), "pieces": files, "residuals": scores.residuals}

        step = len(scores.residuals)
        if self._checkpoints and self._checkpoints.save_if_due(step, write):
            log.info("    iteration %d saved, residual %.2g", step, scores.residuals[-1])


def _save(folder: Storage, scores: Scores, block: int) -> tuple[str, str]:
    """Write this block of every vector to one file, and return its name and checksum."""
    name = f"{uuid.uuid4().hex}.f64"
    checksum = xxhash.xxh3_128()
    # A racing writer that has finished clears the folder.
    with suppress(FileNotFoundError), folder.write(name) as stream:
        for vector in scores.vectors.values():
            values = load(vector[block])
            checksum.update(values.data)
            stream.write(values.data)
    return name, checksum.hexdigest()


def _restore(
    iteration: PowerIteration, saved: Checkpoint, block: int
) -> dict[str, VectorBlock] | None:
    name, checksum = saved.state["pieces"][block]
    content = saved.storage.read(name)
    if content is None or xxhash.xxh3_128_hexdigest(content) != checksum:
        return None
    vectors = np.frombuffer(content).reshape(len(saved.state["columns"]), -1)
    save = partial(iteration.save, saved.step)
    return dict(zip(saved.state["columns"], map(save, vectors), strict=True))
