"""The input files by number, with what a run does to each, so that rows need carry no names."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_numpy
from corpusmill.ingest.formats.detection import ARCHIVES
from corpusmill.ingest.history.recognition import Drift
from corpusmill.ingest.source_manifest import Change


@dataclass(frozen=True)
class InputFiles:
    """In the order of their locations. Each array has a last value for any other file."""

    locations: pa.Array
    names: pa.Array
    read: Array
    withdrawn: Array
    untouched: Array
    """Whether it is read again although its bytes are the same."""
    same_positions: Array
    """Also not an archive, in which settings decide how many records a member has."""
    drift: Array
    generation: Array
    """For a record that is read, and is not recognised as one that the root has had."""

    @classmethod
    def of(cls, change: Change) -> "InputFiles":
        read, withdrawn = {file.location: file for file in change.to_read}, set(change.withdrawn)
        files = {location: entry.file for location, entry in change.ledger.items()} | read
        locations = sorted(files)
        drifts = {location: entry.drift for location, entry in change.ledger.items()}
        untouched = {location for location, file in read.items() if change.is_untouched(file)}
        plain = {location for location in untouched if files[location].format not in ARCHIVES}

        def among(some: Container[str]) -> Array:
            return np.array([*(location in some for location in locations), False])

        return cls(
            pa.array(locations, pa.string()),
            pa.array([files[location].name for location in locations], pa.string()),
            among(read),
            among(withdrawn),
            among(untouched),
            among(plain),
            np.array([*(drifts.get(location, Drift.NONE) for location in locations), Drift.NONE]),
            np.array([*(change.generation_of(files[location]) for location in locations), 0]),
        )

    def numbers(self, locations: Column) -> Array:
        return to_numpy(pc.index_in(locations, self.locations).fill_null(len(self.locations)))
