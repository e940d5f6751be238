"""The folders that commands write into."""

from corpusmill.api.arguments import Location
from corpusmill.config import Settings
from corpusmill.errors import ConflictError, InputError
from corpusmill.store.checksums import stored_paths
from corpusmill.store.locations import absolute
from corpusmill.store.manifest import Output
from corpusmill.store.outputs import failures_of_writing
from corpusmill.store.records import Json, create_record
from corpusmill.store.storage import Storage


def empty_folder(location: Location, settings: Settings) -> Storage:
    folder = Storage(absolute(location), settings.storage.endpoint)
    names = [name for name in folder.names("") if not name.startswith(".")]
    if folder.is_file() or names:
        found = f"not empty (found: {', '.join(names[:5])})" if names else "a file"
        raise InputError(f"{folder.location} is {found}. Name a new or empty folder.")
    return folder


def move_tables(scratch: Storage, folder: Storage, output: Output) -> None:
    for file in output.files:
        for path in stored_paths(file):
            scratch.move(path, folder, path)


def complete_model(folder: Storage, name: str, record: Json) -> None:
    """The record comes last, and makes the folder a model."""
    with failures_of_writing(folder.location):
        if not create_record(folder, name, record):
            raise ConflictError(f"another job has written a model to {folder.location} first")
