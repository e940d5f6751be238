"""Comparing the input files of today with those that a root has read."""

from dataclasses import replace

from corpusmill.corpus.tables import DUPLICATES, REJECTS, SEGMENT_TABLES, SOURCES, TOMBSTONES
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.ingest.files.id_lists import hash_of_ids
from corpusmill.ingest.files.listing import one_file
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile
from corpusmill.ingest.formats.format import formats
from corpusmill.ingest.history.recognition import Drift
from corpusmill.ingest.read_sources import drift_between
from corpusmill.ingest.source_manifest import Change, Entry, read_ledger
from corpusmill.pipeline.cache_keys import stage_config_of
from corpusmill.pipeline.dag import stages
from corpusmill.pipeline.options import BuildOptions
from corpusmill.pipeline.repair import last_resorts
from corpusmill.pipeline.settings import Settings
from corpusmill.registry import plugin_versions
from corpusmill.store.manifest import Manifest, missing_files
from corpusmill.store.reader import Tables
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile


def work_out_change(
    storage: Storage,
    base: Manifest | None,
    files: list[SourceFile],
    settings: Settings,
    options: BuildOptions,
    damaged: list[str],
) -> tuple[Change, list[str]]:
    """The change, and notes on it. `damaged` are stored files that must not be used."""
    afresh = Change(files)
    if base is None:
        return afresh, []
    unusable = {*damaged, *(file.path for file in missing_files(storage, base.output))}
    lost = [file for file in base.output.files if file.path in unusable]
    if lost and afresh.cache_key() == base.cache_key["inputs"] and not options.delete:
        return afresh, []  # the root has no history, and its inputs are as they were
    for file in lost:
        if file.table in (SOURCES.name, TOMBSTONES.name):
            raise _beyond_repair(storage, file, "it says what the root has read and deleted")
        if file.table == DUPLICATES.name and any(f.table in SEGMENT_TABLES for f in lost):
            raise _beyond_repair(storage, file, "it says which of the lost records were replaced")

    drift = drift_between(base.cache_key, stage_config_of(stages()["ingest"], settings))
    ledger = read_ledger(Tables(storage, tuple(base.output.files)))
    files = _named_as_before(files, ledger)
    ledger = _drifted(ledger, files, drift, base)
    current = {entry.file.identity for entry in ledger.values() if entry.drift == Drift.NONE}
    if any(file.table in (*SEGMENT_TABLES, REJECTS.name) for file in lost):
        current = set()  # nothing says any more which files it came from
    to_read = [file for file in files if file.identity not in current]

    gone = ledger.keys() - {file.location for file in files}
    replaced_links = {f for f in gone if options.replaces_links and _is_of_links(ledger[f])}
    pruned = gone if options.prune else replaced_links
    notes = []
    if kept := sorted(gone - pruned):
        _require_keepable(storage, base, settings, lost, kept[0])
        notes.append(
            f"input files that are gone: {len(kept):,}, such as {kept[0]}. "
            "What they held stays, until you refresh with --prune."
        )
    withdrawn = sorted(pruned | (ledger.keys() & {file.location for file in to_read}))

    delete = one_file(options.delete, storage.endpoint) if options.delete else None
    change = Change(
        to_read,
        _without(base, lost),
        ledger,
        withdrawn,
        delete,
        hash_of_ids(delete) if delete else None,
        options.compact,
        kept,
        drift,
        [file.path for file in lost],
    )
    return change, notes


def without_reading(storage: Storage, base: Manifest, settings: Settings) -> Change:
    """Files that today's libraries would read differently are left to the next refresh."""
    drift = drift_between(base.cache_key, stage_config_of(stages()["ingest"], settings))
    ledger = read_ledger(Tables(storage, tuple(base.output.files)))
    return Change([], base, _drifted(ledger, [], drift, base), drift=drift)


def _is_of_links(entry: Entry) -> bool:
    return entry.file.format == EDGE_FORMAT


def _drifted(
    ledger: dict[str, Entry], files: list[SourceFile], drift: Drift, base: Manifest
) -> dict[str, Entry]:
    """A file that is gone remembers its drift, so that it is read again if it comes back."""
    today = {file.location: file for file in files}

    read_with = base.output.stats.get("format_versions", {})
    installed = plugin_versions("formats", read_with)
    upgraded = {name for name, version in read_with.items() if installed.get(name) != version}

    def drift_of(entry: Entry) -> Drift:
        old, new = entry.file, today.get(entry.file.location, entry.file)
        if (old.format, old.member_format) != (new.format, new.member_format):
            return Drift.TEXT
        if upgraded & {old.format, old.member_format}:
            return Drift.TEXT
        return max(entry.drift, drift)

    return {location: replace(entry, drift=drift_of(entry)) for location, entry in ledger.items()}


def _require_keepable(
    storage: Storage, base: Manifest, settings: Settings, lost: list[DataFile], gone: str
) -> None:
    """What an input that is gone held can only stay as it is stored."""
    for file in lost:
        if file.table in SEGMENT_TABLES:
            raise _beyond_repair(storage, file, f"it may hold what {gone} did, which is gone")
    built_with, now = base.cache_key["settings"], settings.flat()
    if any(built_with[key] != now[key] for key in ("input.fields", "input.columns")):
        raise InputError(
            f"input.fields and input.columns cannot change, since {gone} is gone and cannot "
            "be read again. Restore it, or refresh with --prune."
        )


def _beyond_repair(storage: Storage, file: DataFile, why: str) -> CorpusmillError:
    return CorpusmillError(
        f"{storage.location}/{file.path} is damaged or missing, and cannot be made again: {why}. "
        + last_resorts(storage)
    )


def _without(base: Manifest, lost: list[DataFile]) -> Manifest:
    """A segment that has lost one file goes as a whole."""
    segments = {file.part for file in lost if file.table in SEGMENT_TABLES}
    files = [file for file in base.output.files if file not in lost and file.part not in segments]
    return replace(base, output=replace(base.output, files=files))


def _named_as_before(files: list[SourceFile], ledger: dict[str, Entry]) -> list[SourceFile]:
    """Records without an id are named after their file, so a name never passes to another."""
    taken = {entry.file.name for entry in ledger.values()}

    def name(file: SourceFile) -> str:
        if file.location in ledger:
            return ledger[file.location].file.name
        names_document = file.format in formats() and formats()[file.format].one_document
        return file.location if file.name in taken and not names_document else file.name

    return [replace(file, name=name(file)) for file in files]
