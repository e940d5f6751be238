"""The input files by number, with what a run does to each, so that rows need carry no names."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_numpy
from corpusmill.ingest.change import Change
from corpusmill.ingest.formats.detection import ARCHIVES
from corpusmill.ingest.source_manifest import Drift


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
    """Whether it is untouched, and neither an archive nor a DataFrame, whose numbering may vary."""
    drift: Array
    generation: Array
    """The generation of a record that is read from it, and matches none that the root has had."""

    @classmethod
    def of(cls, change: Change) -> "InputFiles":
        read, withdrawn = {file.location: file for file in change.to_read}, set(change.withdrawn)
        files = {location: entry.file for location, entry in change.source_manifest.items()} | read
        locations = sorted(files)
        drifts = {location: entry.drift for location, entry in change.source_manifest.items()}
        untouched = {location for location, file in read.items() if change.is_untouched(file)}
        plain = {location for location in untouched if files[location].format not in ARCHIVES}
        plain -= change.staged.keys()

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
