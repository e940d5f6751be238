"""The input files by number, with what a run does to each, so that rows need carry no names."""

from bisect import bisect_left, bisect_right
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, to_arrow, to_numpy
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.ingest.change import Change
from corpusmill.ingest.formats.detection import ARCHIVES
from corpusmill.ingest.source_manifest import Drift
from corpusmill.store.storage import Storage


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
        return to_numpy(places_among(self.locations, locations).fill_null(len(self.locations)))

    def save(self, scratch: Storage) -> ScratchRows:
        """For `load_input_files`, so that the list does not travel with each task."""
        columns = {
            name: to_arrow(values)
            if isinstance(values, np.ndarray)
            else pa.concat_arrays([values, pa.nulls(1, values.type)])
            for name, values in vars(self).items()
        }
        saved = save(scratch, [pa.table(columns)])
        assert saved is not None
        return saved


@lru_cache(maxsize=1)
def load_input_files(saved: ScratchRows) -> InputFiles:
    locations, names, *numbers = pa.concat_tables(saved.batches()).columns
    return InputFiles(contiguous(locations)[:-1], contiguous(names)[:-1], *map(to_numpy, numbers))


def places_among(ascending: Column, locations: Column) -> Column:
    """The place of each location, or null. Only the stretch that they span is searched."""
    least, greatest = pc.min_max(locations).as_py().values()
    start = stop = 0
    if least is not None:
        start = bisect_left(ascending, least, key=pa.StringScalar.as_py)
        stop = bisect_right(ascending, greatest, start, key=pa.StringScalar.as_py)
    return pc.add(pc.index_in(locations, contiguous(ascending[start:stop])), start)
