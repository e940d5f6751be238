"""Rows of integers that one task leaves in a scratch file for a later one."""

import uuid
from dataclasses import dataclass

from corpusmill.arrays import Array
from corpusmill.kernels.counts import Counts
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class Kept:
    storage: Storage
    name: str

    @classmethod
    def of(cls, storage: Storage, rows: Array) -> "Kept":
        name = uuid.uuid4().hex
        with storage.write(name, durable=False) as stream:
            stream.write(Counts(rows).encode())
        return cls(storage, name)

    def rows(self) -> Array:
        with self.storage.open(self.name) as file:
            return Counts.decode(file.read()).rows
