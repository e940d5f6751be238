"""The folder that a job writes into."""

import os

from corpusmill.errors import InputError
from corpusmill.io.locations import absolute
from corpusmill.pipeline.settings import Settings
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import Storage


def empty_folder(location: str | os.PathLike[str], settings: Settings) -> Storage:
    """Hidden files do not count, so that the work of an earlier run may lie there."""
    folder = Storage(absolute(location), settings[StorageSettings].endpoint)
    names = [name for name in folder.names("") if not name.startswith(".")]
    if folder.is_file() or names:
        found = f"not empty (found: {', '.join(names[:5])})" if names else "a file"
        raise InputError(f"{folder.location} is {found}. Name a new or empty folder.")
    return folder
