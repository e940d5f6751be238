"""The folders that commands write into."""

from corpusmill.api.arguments import Location
from corpusmill.config import Settings
from corpusmill.errors import InputError
from corpusmill.store.locations import absolute
from corpusmill.store.storage import Storage


def empty_folder(location: Location, settings: Settings) -> Storage:
    folder = Storage(absolute(location), settings.storage.endpoint)
    names = [name for name in folder.names("") if not name.startswith(".")]
    if folder.is_file() or names:
        found = f"not empty (found: {', '.join(names[:5])})" if names else "a file"
        raise InputError(f"{folder.location} is {found}. Name a new or empty folder.")
    return folder
