"""The input files by number, with what a run does to each, so that rows need carry no names."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column, run_starts
from corpusmill.ingest.change import Change
from corpusmill.ingest.files.numbered_files import NumberedFiles
from corpusmill.ingest.formats.detection import ARCHIVES
from corpusmill.ingest.source_manifest import Drift
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class _Runs:
    """An array as runs of equal values. Most files have the values of their neighbours."""

    starts: Array
    values: Array
    length: int

    @classmethod
    def of(cls, values: Sequence[int]) -> "_Runs":
        array = np.array(values)
        starts = np.flatnonzero(run_starts(array))
        return cls(starts, array[starts], len(array))

    def __getitem__(self, places: Array) -> Array:
        return self.values[np.searchsorted(self.starts, places % self.length, "right") - 1]

    def any(self) -> bool:
        return bool(self.values.any())


@dataclass(frozen=True)
class InputFiles:
    """In the order of their locations. Each array has a last value for any other file."""

    listed: NumberedFiles
    read: _Runs
    withdrawn: _Runs
    untouched: _Runs
    """Whether it is read again although its bytes are the same."""
    same_positions: _Runs
    """Whether it is untouched, and neither an archive nor a DataFrame, whose numbering may vary."""
    drift: _Runs
    generation: _Runs
    """The generation of a record that is read from it, and matches none that the root has had."""
    has_rereads: bool

    @classmethod
    def of(cls, change: Change, scratch: Storage) -> "InputFiles":
        read, withdrawn = {file.location: file for file in change.to_read}, set(change.withdrawn)
        files = {location: entry.file for location, entry in change.source_manifest.items()} | read
        locations = sorted(files)
        names = [files[location].name for location in locations]
        drifts = {location: entry.drift for location, entry in change.source_manifest.items()}
        untouched = {location for location, file in read.items() if change.is_untouched(file)}
        plain = {location for location in untouched if files[location].format not in ARCHIVES}
        plain -= change.staged.keys()

        def among(some: Container[str]) -> _Runs:
            return _Runs.of([*(location in some for location in locations), False])

        schema = pa.schema({"location": pa.string(), "name": pa.string()})
        return cls(
            NumberedFiles.of(scratch, pa.table([locations, names], schema=schema)),
            among(read),
            among(withdrawn),
            among(untouched),
            among(plain),
            _Runs.of([*(drifts.get(location, Drift.NONE) for location in locations), Drift.NONE]),
            _Runs.of([*(change.generation_of(files[location]) for location in locations), 0]),
            not withdrawn.isdisjoint(read),
        )

    def numbers(self, locations: Column) -> Array:
        return self.listed.numbers(locations)

    def locations(self, numbers: Array) -> Column:
        return self.listed.take(numbers)["location"]

    def names(self, numbers: Array) -> Column:
        return self.listed.take(numbers)["name"]
