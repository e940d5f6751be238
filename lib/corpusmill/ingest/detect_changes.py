"""Comparing the input files of today with those that a root has read."""

from collections.abc import Collection
from dataclasses import replace

from corpusmill.corpus.tables import DUPLICATES, REJECTS, SEGMENT_TABLES, SOURCES, TOMBSTONES
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.ingest.change import Change
from corpusmill.ingest.files.id_lists import hash_of_ids
from corpusmill.ingest.files.listing import Listing, one_file
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile
from corpusmill.ingest.formats.format import formats
from corpusmill.ingest.source_manifest import (
    Drift,
    SourceEntry,
    SourceManifest,
    read_source_manifest,
)
from corpusmill.pipeline.cache_keys import stage_config_of
from corpusmill.pipeline.dag import stages
from corpusmill.pipeline.options import FRAME, BuildOptions
from corpusmill.pipeline.repair import last_resorts
from corpusmill.pipeline.resolve import OpenedRoot
from corpusmill.pipeline.settings import Settings
from corpusmill.registry import plugin_versions
from corpusmill.store.manifest import Manifest
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables

_LEAVING_TEXT_ALONE = (
    *(f"input.{part}_field" for part in ("id", "title", "links", "url", "date", "language")),
    *("input.same_id", "input.day_first", "input.fields", "input.columns", "input.typed"),
    *("input.languages", "input.strip_extension", "input.nofollow_links", "input.max_", "links."),
)
"""The starts of the settings under which a record has the same text, if it is read at all."""


def detect_change(
    root: OpenedRoot,
    base: Manifest | None,
    listing: Listing,
    options: BuildOptions,
    frames: Collection[str],
) -> tuple[Change, list[str]]:
    """Return the change and notes for the user. `frames` are the DataFrames that the root keeps."""
    storage, settings, files = root.storage, root.settings, listing.files
    if base is None:
        return Change(files), []
    unusable = {*root.damaged, *(file.path for file in root.inventory.missing(base.output.files))}
    lost = [file for file in base.output.files if file.path in unusable]
    if lost and Change(files).cache_key() == base.cache_key["inputs"] and not options.delete:
        return Change(files), []  # the root has no history, and its inputs are as they were
    for file in lost:
        if file.table in (SOURCES.name, TOMBSTONES.name):
            raise _beyond_repair(storage, file, "it says what the root has read and deleted")
        if file.table == DUPLICATES.name and any(f.table in SEGMENT_TABLES for f in lost):
            raise _beyond_repair(storage, file, "it says which of the lost records were replaced")

    drift = Drift.TEXT if options.reread else _drift_since(base, settings)
    sources = read_source_manifest(Tables(storage, tuple(base.output.files)))
    files = _named_as_before(files, sources)
    sources = _drifted(sources, files, drift, base)
    current = {entry.file.identity for entry in sources.values() if entry.drift == Drift.NONE}
    if any(file.table in (*SEGMENT_TABLES, REJECTS.name) for file in lost):
        current = set()  # nothing says any more which files it came from
    to_read = [file for file in files if file.identity not in current]

    gone = sources.keys() - {file.location for file in files}
    pruned = _pruned(gone - set(frames), sources, listing, options)
    notes = []
    if kept := sorted(gone - pruned):
        _require_keepable(storage, base, settings, lost, kept[0])
    if missing := [location for location in kept if location not in frames]:
        notes.append(
            f"input files that are gone: {len(missing):,}, such as {missing[0]}. "
            "What they held stays, until you refresh with --prune."
        )
    if drift > Drift.NONE and len(missing) < len(kept):
        notes.append("the rows of a DataFrame stay as they were read, until you pass it again")
    delete = one_file(options.delete, storage.endpoint) if options.delete else None
    change = Change(
        to_read,
        base=_without(base, lost),
        source_manifest=sources,
        withdrawn=sorted(pruned | (sources.keys() & {file.location for file in to_read})),
        delete=delete,
        delete_hash=hash_of_ids(delete) if delete else None,
        compact=options.compact,
        missing=kept,
        drift=drift,
        lost=[file.path for file in lost],
    )
    return change, notes


def _pruned(
    gone: set[str], sources: SourceManifest, listing: Listing, options: BuildOptions
) -> set[str]:
    if options.prune:
        return gone
    tables = tuple(f"{table}/" for table in listing.tables)
    return {
        location
        for location in gone
        if location.startswith(tables)
        or location in listing.set_apart
        or (options.replaces_links and sources[location].file.format == EDGE_FORMAT)
    }


def without_reading(storage: Storage, base: Manifest, settings: Settings) -> Change:
    """A change that reads no file. Those that have drifted are left to the next refresh."""
    drift = _drift_since(base, settings)
    sources = read_source_manifest(Tables(storage, tuple(base.output.files)))
    return Change([], base, _drifted(sources, [], drift, base), drift=drift)


def _drift_since(base: Manifest, settings: Settings) -> Drift:
    """Another `input.same_id` counts as drift too, since it gives records other ids."""
    before, now = base.cache_key, stage_config_of(stages()["ingest"], settings)
    changed = {
        key
        for key in before["settings"] | now["settings"]
        if before["settings"].get(key) != now["settings"].get(key)
        and not key.startswith("duplicates.")
    }
    same_code = all(before[key] == now[key] for key in ("version", "libraries"))
    if not same_code or not all(key.startswith(_LEAVING_TEXT_ALONE) for key in changed):
        return Drift.TEXT
    return Drift.FIELDS if changed else Drift.NONE


def _drifted(
    sources: SourceManifest, files: list[SourceFile], drift: Drift, base: Manifest
) -> SourceManifest:
    """A file that is gone remembers its drift, so that it is read again if it comes back."""
    today = {file.location: file for file in files}
    read_with = base.output.stats.get("format_versions", {})
    installed = plugin_versions("formats", read_with)
    upgraded = {name for name, version in read_with.items() if installed.get(name) != version}

    def drift_of(entry: SourceEntry) -> Drift:
        old, new = entry.file, today.get(entry.file.location, entry.file)
        if (old.format, old.member_format) != (new.format, new.member_format):
            return Drift.TEXT
        if upgraded & {old.format, old.member_format}:
            return Drift.TEXT
        is_read_again = drift > Drift.NONE or old.identity != new.identity
        if is_read_again and entry.has_earlier_extraction:
            return Drift.TEXT  # even a page that is as it was will come out with another text
        return max(entry.drift, drift)

    return {location: entry.with_drift(drift_of(entry)) for location, entry in sources.items()}


def _require_keepable(
    storage: Storage, base: Manifest, settings: Settings, lost: list[DataFile], gone: str
) -> None:
    """What an input that is gone held can only stay as it is stored."""
    for file in lost:
        if file.table in SEGMENT_TABLES:
            raise _beyond_repair(storage, file, f"it may hold what {gone} did, which is gone")
    built_with, now = base.cache_key["settings"], settings.flat()
    if any(built_with[key] != now[key] for key in ("input.fields", "input.columns", "input.typed")):
        advice = "Restore it, or refresh with --prune."
        if gone.startswith(FRAME):
            advice = "Pass that DataFrame again, or build with `replace`."
        raise InputError(
            f"input.fields, input.columns and input.typed cannot change, since {gone} is gone and "
            f"cannot be read again. {advice}"
        )


def _beyond_repair(storage: Storage, file: DataFile, why: str) -> CorpusmillError:
    return CorpusmillError(
        f"{storage.location}/{file.path} is damaged or missing, and cannot be made again: {why}. "
        + last_resorts(storage)
    )


def _without(base: Manifest, lost: list[DataFile]) -> Manifest:
    """A segment that has lost one file goes as a whole. Its `duplicates` stay, as history."""
    segments = {file.part for file in lost if file.table in SEGMENT_TABLES}
    of_segments = (file for file in base.output.files if file.part in segments)
    gone = {*lost, *(file for file in of_segments if file.table != DUPLICATES.name)}
    files = [file for file in base.output.files if file not in gone]
    return replace(base, output=replace(base.output, files=files))


def _named_as_before(files: list[SourceFile], sources: SourceManifest) -> list[SourceFile]:
    """Records without an id are named after their file, so a name never passes to another."""
    taken = {entry.file.name for entry in sources.values()}

    def named(file: SourceFile) -> SourceFile:
        if file.location in sources:
            name = sources[file.location].file.name
        else:
            names_document = file.format in formats() and formats()[file.format].one_document
            name = file.location if file.name in taken and not names_document else file.name
        return file if name == file.name else replace(file, name=name)

    return list(map(named, files))
