"""The folder and the files that a job writes."""

import os
import posixpath
from typing import TYPE_CHECKING

from corpusmill.errors import InputError
from corpusmill.io.locations import absolute
from corpusmill.pipeline.settings import Settings
from corpusmill.store.delivery import deliver_files, partly_delivered
from corpusmill.store.layout import WORK_FOLDER
from corpusmill.store.manifest import Output
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import Storage, storage_at
from corpusmill.store.table import DataFile

if TYPE_CHECKING:
    from corpusmill.pipeline.context import StageContext


def empty_folder(location: str | os.PathLike[str], settings: Settings) -> Storage:
    """Open an output folder, which must be empty but for hidden files and an earlier run's."""
    folder = storage_at(absolute(location), settings[StorageSettings].endpoint)
    names = [name for name in folder.names("") if not name.startswith(".")]
    if names:
        names = sorted(set(names) - partly_delivered(folder.within(WORK_FOLDER)))
    if folder.is_file() or names:
        found = f"not empty (found: {', '.join(names[:5])})" if names else "a file"
        raise InputError(f"{folder.location} is {found}. Name a new or empty folder.")
    return folder


def work_file(work: Storage, name: str, part: str = "", rows: int = 0) -> DataFile:
    """A file that belongs to no table, as the `Output` of a part lists it."""
    size_bytes = work.sizes([name])[0] or 0
    return DataFile("", part, name, rows, size_bytes, size_bytes, "", (), ())


def deliver_shards(
    context: "StageContext", folder: Storage, outputs: list[Output], extension: str
) -> None:
    """Move the files of each segment's output into the folder that its `part` names."""
    names = {
        file.path: posixpath.join(file.part, f"part-{number:05d}.{extension}")
        for number, output in enumerate(outputs)
        for file in output.files
    }
    deliver_files(context.storage, folder, names, context.executor.map)
