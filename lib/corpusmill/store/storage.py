"""Bytes by relative name under one folder or URI, for the driver and for tasks alike."""

import os
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
from pyarrow import fs

from corpusmill.errors import InputError
from corpusmill.io.locations import OBJECT_STORES, bucket_and_key, failures_of_reading, locate
from corpusmill.io.read_ahead import read_ahead, threads_for
from corpusmill.store.layout import MARKER
from corpusmill.store.syncing import sync_later, sync_written

if TYPE_CHECKING:  # a local query starts faster without `objects`
    from corpusmill.io.objects.bucket import Bucket

Span = tuple[int, int]
"""From one offset in a file up to another."""
ReadSpan = Callable[[Span | None], pa.Buffer]
"""Reads a span of one file, or with None all of it. Threads may share it."""


@dataclass(frozen=True)
class StoredFile:
    name: str
    size_bytes: int
    modified_ns: int


@dataclass(frozen=True)
class Storage(ABC):
    """A root. Only a migration overwrites a file in it, and only a damaged file is moved."""

    location: str
    endpoint: str | None = None

    @property
    def is_local(self) -> bool:
        return isinstance(self, LocalStorage)

    def within(self, folder: str) -> "Storage":
        return replace(self, location=f"{self.location}/{folder}")

    def how_to_mend(self) -> str:
        """What to do about a file here that is damaged or missing."""
        if self.read(MARKER) is None:
            return "Restore the folder from a copy, or make it again."
        return f"To mend it, run: corpusmill build --out {self.location} --replace"

    def is_file(self) -> bool:
        return self.sizes([""]) != [None]

    def open(self, name: str) -> pa.NativeFile:
        filesystem, path = self._at(name)
        return filesystem.open_input_file(path)

    def read(self, name: str) -> bytes | None:
        try:
            with self.reading(name) as read:
                return read(None).to_pybytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def create(self, name: str, content: bytes) -> bool:
        """Make `name` appear whole, unless it exists. Of racing callers exactly one gets True.

        On a store, so do those with the same content, which cannot be told from a retry.
        """
        return self.create_each({name: content})[0]

    def files(self, folder: str) -> list[StoredFile]:
        """Every file below a folder, named from the root."""
        filesystem, base = self._at("")
        selector = fs.FileSelector(self._at(folder)[1], allow_not_found=True, recursive=True)
        found = filesystem.get_file_info(selector)
        return [StoredFile(f.path[len(base) + 1 :], f.size, f.mtime_ns) for f in found if f.is_file]

    def _at(self, name: str) -> tuple[fs.FileSystem, str]:
        return locate(f"{self.location}/{name}".rstrip("/"), self.endpoint)

    @abstractmethod
    def sizes(self, names: list[str]) -> list[int | None]:
        """The size of each file, or None for one that is not there."""

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """The sorted names directly inside a folder; none if it does not exist."""

    @abstractmethod
    def reading(self, name: str) -> AbstractContextManager[ReadSpan]:
        """Open a file, and give the function that reads its spans."""

    @abstractmethod
    def write(self, name: str, durable: bool = True) -> AbstractContextManager[pa.NativeFile]:
        """Write a file whose name no other attempt uses. An object appears when the block ends."""

    @abstractmethod
    def create_each(self, contents: Mapping[str, bytes]) -> list[bool]:
        """Do as `create` does for each name, with one flush for all."""

    @abstractmethod
    def overwrite(self, name: str, content: bytes) -> None:
        """Replace a file. A reader gets the old content or the new, and never a part of either."""

    @abstractmethod
    def move(self, name: str, target: "Storage", new_name: str) -> None:
        """Move a file to a target on the same file system."""

    @abstractmethod
    def delete(self, name: str) -> None:
        """Delete one file."""

    @abstractmethod
    def delete_folder(self, name: str) -> None:
        """Delete a folder with all in it. It need not exist."""


def storage_at(location: str, endpoint: str | None = None) -> Storage:
    """The kind of storage that fits a location."""
    if "://" not in location:
        return LocalStorage(location, endpoint)
    if location.startswith(OBJECT_STORES):
        return ObjectStorage(location, endpoint)
    raise InputError(
        f"{location}: a root must be a folder, or on s3:// or gs://. "
        "Other file systems, such as HDFS, serve as input only."
    )


class LocalStorage(Storage):
    """A folder. A record is written as a draft, and takes its name by a hard link or a rename."""

    def sizes(self, names: list[str]) -> list[int | None]:
        filesystem, base = self._at("")
        paths = [f"{base}/{name}" if name else base for name in names]
        with failures_of_reading(self.location):
            return [info.size for info in filesystem.get_file_info(paths)]

    def names(self, folder: str) -> list[str]:
        filesystem, path = self._at(folder)
        if not os.path.isdir(path):
            return []
        with failures_of_reading(self.location):
            inside = filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
        return sorted(info.base_name for info in inside)

    @contextmanager
    def reading(self, name: str) -> Iterator[ReadSpan]:
        with self.open(name) as file:
            yield partial(_read_span, file)

    @contextmanager
    def write(self, name: str, durable: bool = True) -> Iterator[pa.NativeFile]:
        filesystem, path = self._at(name)
        filesystem.create_dir(os.path.dirname(path))
        with filesystem.open_output_stream(path, compression=None) as stream:
            yield stream
        if durable:
            sync_later(path)

    def create_each(self, contents: Mapping[str, bytes]) -> list[bool]:
        with ExitStack() as stack:
            drafts = {n: stack.enter_context(self._draft(n, c)) for n, c in contents.items()}
            sync_written()
            return [_linked(draft, Path(self.location, name)) for name, draft in drafts.items()]

    def overwrite(self, name: str, content: bytes) -> None:
        with self._draft(name, content) as draft:
            sync_written()
            draft.replace(Path(self.location, name))

    def move(self, name: str, target: Storage, new_name: str) -> None:
        (filesystem, path), (_, new_path) = self._at(name), target._at(new_name)
        filesystem.create_dir(os.path.dirname(new_path))
        filesystem.move(path, new_path)

    def delete(self, name: str) -> None:
        filesystem, path = self._at(name)
        filesystem.delete_file(path)

    def delete_folder(self, name: str) -> None:
        filesystem, path = self._at(name)
        with suppress(FileNotFoundError):
            filesystem.delete_dir(path)

    @contextmanager
    def _draft(self, name: str, content: bytes) -> Iterator[Path]:
        draft = f"{name}.{uuid.uuid4().hex}.tmp"
        try:
            with self.write(draft) as stream:
                stream.write(content)
            yield Path(self.location, draft)
        finally:
            with suppress(OSError):
                self.delete(draft)


def _linked(draft: Path, target: Path) -> bool:
    try:
        os.link(draft, target)
    except FileExistsError:
        return False
    return True


def _read_span(file: pa.NativeFile, span: Span | None) -> pa.Buffer:
    start, stop = span or (0, file.size())
    return pa.py_buffer(file.read_at(stop - start, start))


class ObjectStorage(Storage):
    """A prefix in a bucket. An object always appears whole, and a record by a conditional put."""

    def sizes(self, names: list[str]) -> list[int | None]:
        with failures_of_reading(self.location):
            found = (bucket.head(key) for bucket, key in (_object(self, name) for name in names))
            return [each.size_bytes if each else None for each in found]

    def names(self, folder: str) -> list[str]:
        bucket, prefix = _object(self, folder)
        with failures_of_reading(self.location):
            try:
                objects, folders = bucket.children(prefix)
            except FileNotFoundError:  # the bucket
                return []
            # A store that has folders inside, like SeaweedFS, goes on listing emptied ones.
            is_filled = read_ahead(bucket.has_keys_below, folders, threads_for(self.location))
            keys = [*(each.key for each in objects), *compress(folders, is_filled)]
        return sorted(key.rpartition("/")[2] for key in keys)

    @contextmanager
    def reading(self, name: str) -> Iterator[ReadSpan]:
        bucket, key = _object(self, name)
        yield partial(bucket.get, key)

    @contextmanager
    def write(self, name: str, durable: bool = True) -> Iterator[pa.NativeFile]:
        from corpusmill.io.spool import Spool

        bucket, key = _object(self, name)
        with Spool() as spool:
            yield pa.PythonFile(spool, "w")
            bucket.upload(key, spool)

    def create_each(self, contents: Mapping[str, bytes]) -> list[bool]:
        objects = ((_object(self, name), content) for name, content in contents.items())
        return [bucket.put_if_absent(key, content) for (bucket, key), content in objects]

    def overwrite(self, name: str, content: bytes) -> None:
        with self.write(name) as stream:
            stream.write(content)

    def move(self, name: str, target: Storage, new_name: str) -> None:
        self.upload_again(name, target, new_name)
        self.delete(name)

    def upload_again(self, name: str, target: Storage, new_name: str) -> None:
        """Stream an object to a second key. A store cannot rename, and its copy ends at 5 GB."""
        from corpusmill.io.objects.reader import ObjectReader

        bucket, key = _object(target, new_name)
        with ObjectReader(*_object(self, name)) as source:
            source.expect_all()
            bucket.upload(key, source)

    def delete(self, name: str) -> None:
        bucket, key = _object(self, name)
        bucket.delete(key)

    def delete_folder(self, name: str) -> None:
        with suppress(FileNotFoundError):
            names = (file.name for file in self.files(name))
            list(read_ahead(self.delete, names, threads_for(self.location)))


def _object(storage: Storage, name: str) -> tuple["Bucket", str]:
    return bucket_and_key(f"{storage.location}/{name}".rstrip("/"), storage.endpoint)
