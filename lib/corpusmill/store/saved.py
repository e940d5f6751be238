"""An array that one task leaves in a scratch file, and of which others read some rows."""

import uuid
from dataclasses import dataclass

import numpy as np

from corpusmill.store.arrays import Array, aligned_zeros
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class SavedArray:
    storage: Storage
    name: str
    dtype: str
    shape: tuple[int, ...]

    @classmethod
    def of(cls, storage: Storage, array: Array) -> "SavedArray":
        name = uuid.uuid4().hex
        with storage.write(name, durable=False) as stream:
            stream.write(np.ascontiguousarray(array).reshape(-1).data)
        return cls(storage, name, array.dtype.str, array.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        rows = aligned_zeros((len(range(len(self))[start:stop]), *self.shape[1:]), self.dtype)
        return self.read_into(rows, start)

    def read_into(self, rows: Array, start: int = 0) -> Array:
        if rows.size:
            with self.storage.open(self.name) as file:
                file.seek(start * rows[:1].nbytes)
                if file.readinto(rows.reshape(-1).view(np.uint8)) != rows.nbytes:
                    raise OSError(f"{self.storage.location}/{self.name} is cut off")
        return rows

    def delete(self) -> None:
        self.storage.delete(self.name)
