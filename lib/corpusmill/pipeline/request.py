"""What a build is asked to do, checked against what the root remembers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from corpusmill.config import Settings
from corpusmill.errors import InputError
from corpusmill.pipeline.dag import select
from corpusmill.sources.files import SourceFile
from corpusmill.sources.listing import list_sources
from corpusmill.stages.stage import Stage
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot, latest_snapshot
from corpusmill.store.storage import Storage

MARKER = "corpusmill.json"
"""The first file of a root, which tells it from any other folder."""


@dataclass(frozen=True)
class Request:
    storage: Storage
    previous: Snapshot | None
    sources: Json
    """The inputs, link files and format, as the root will remember them."""
    files: list[SourceFile]
    settings: Settings
    stages: list[Stage]
    notes: list[str]


def resolve(
    storage: Storage,
    sources: Json,
    changes: Sequence[Mapping[str, Any]],
    stages: Sequence[str] | None,
    replace: bool,
) -> Request:
    """Whatever is not given is taken from the root."""
    previous = latest_snapshot(storage)
    if previous is None:
        _require_unused(storage)
    settings = Settings.stored(previous.settings) if previous else Settings()
    settings = settings.changed({key: value for change in changes for key, value in change.items()})
    chosen = select(stages)

    if previous:
        for key in ("inputs", "links"):
            given, known = sources[key], previous.sources[key]
            if given and known and given != known and not replace:
                raise InputError(
                    f"{storage.location} was built from other {key}: {', '.join(known[:5])}. "
                    f"Choose another --out, or replace its {key} with: corpusmill build --replace"
                )
        kept = previous.sources | ({"format": None} if replace and sources["inputs"] else {})
        sources = {key: value or kept[key] for key, value in sources.items()}
    if not sources["inputs"] and not sources["links"]:
        raise InputError(
            f"no input: name files, folders or patterns to build {storage.location} from, "
            "or give --links"
        )
    listing = list_sources(sources["inputs"], sources["links"], sources["format"], storage.location)
    return Request(storage, previous, sources, listing.files, settings, chosen, listing.notes)


def _require_unused(storage: Storage) -> None:
    """A slip in --out must not scatter tables among someone's own files."""
    if storage.is_file():
        raise InputError(f"{storage.location} is a file. A root is a folder.")
    names = {name for name in storage.names("") if not name.startswith(".")} - {"lost+found"}
    if names and not any(name.startswith(MARKER) for name in names):
        raise InputError(
            f"{storage.location} is not a corpusmill root, and not empty (found: "
            f"{', '.join(sorted(names)[:5])}). Choose a new or empty folder."
        )
