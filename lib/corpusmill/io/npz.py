"""Writing NumPy's .npz archives from chunks, which `numpy.savez` cannot."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.lib import format as npy

from corpusmill.arrays import Array, Column


class NpzWriter:
    """A zip file takes one member at a time, so growing vectors wait in temporary files."""

    def __init__(self, path: Path) -> None:
        self._folder, self._resources = path.parent, ExitStack()
        self._zip = self._resources.enter_context(ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1))
        self._vectors: dict[str, tuple[np.dtype[Any], IO[bytes]]] = {}

    def __enter__(self) -> Self:
        return self

    def text(self, name: str, text: str) -> None:
        with self._member(name) as member:
            member.write(text.encode())

    def whole(self, name: str, array: Array) -> None:
        with self._member(f"{name}.npy") as member:
            npy.write_array(member, array)

    def strings(self, name: str, chunks: Iterable[Column]) -> None:
        """Write a JSON list. NumPy would pad every string to the longest, or pickle them."""
        with self._member(name) as member:
            member.write(b"[")
            for number, chunk in enumerate(filter(len, chunks)):
                listed = json.dumps(chunk.to_pylist(), ensure_ascii=False)[1:-1]
                member.write((f", {listed}" if number else listed).encode())
            member.write(b"]")

    def append(self, name: str, chunk: Array) -> None:
        """The first chunk of a vector sets its type."""
        if name not in self._vectors:
            file = self._resources.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
            self._vectors[name] = chunk.dtype, file
        dtype, spool = self._vectors[name]
        spool.write(np.ascontiguousarray(chunk, dtype).data)

    def __exit__(self, error_type: type[BaseException] | None, *_: Any) -> None:
        with self._resources:
            if error_type is not None:
                return
            for name, (dtype, spool) in self._vectors.items():
                shape = (spool.tell() // dtype.itemsize,)
                header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
                spool.seek(0)
                with self._member(f"{name}.npy") as member:
                    npy.write_array_header_1_0(member, header)
                    shutil.copyfileobj(spool, member)

    def _member(self, name: str) -> IO[bytes]:
        return self._zip.open(name, "w", force_zip64=True)
