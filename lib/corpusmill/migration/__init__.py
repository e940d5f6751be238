"""How does what an earlier release stored come to open in this one?

A root or a model folder goes in, and the same folder comes out in the current format. This package
alone knows earlier formats. It reads no input file and starts no Java.

Everything new is written beside the old, under names of its own. Only the records that a reader
opens first are replaced, each in one step, and the latest snapshot last. Until then the folder
answers to the release that wrote it, so a migration can be killed at any point and run again.
"""

import logging
from contextlib import suppress

from corpusmill.classify.settings import MODEL_FOLDER as LINEAR_MODELS
from corpusmill.errors import CorpusmillError, DamagedRecord, InputError
from corpusmill.lm.model import MODEL_FOLDER as LANGUAGE_MODELS
from corpusmill.migration import format_1
from corpusmill.migration.search_units import IndexUpgrade
from corpusmill.store import damage
from corpusmill.store.layout import MARKER
from corpusmill.store.leases import alone
from corpusmill.store.manifest import Output
from corpusmill.store.records import FORMAT, Json, format_of, replace_record, require_record
from corpusmill.store.snapshot import snapshot_name, snapshot_numbers
from corpusmill.store.storage import Storage
from corpusmill.vectors.keyed_vectors import MODEL_FOLDER as WORD_VECTORS

_MODEL_RECORDS = [kind.record_name for kind in (LINEAR_MODELS, LANGUAGE_MODELS, WORD_VECTORS)]

log = logging.getLogger("corpusmill")


def migrate(storage: Storage) -> Json:
    """Migrate a root or a model folder. A damaged file is listed, and gets no new checksum."""
    entry = _entry_record(storage)
    if entry is None:
        raise InputError(f"{storage.location} is neither a corpusmill root nor a model folder")
    return _migrate(storage, entry)


def migrate_if_root(storage: Storage) -> None:
    """Migrate the folder of a build, unless it is new or holds a model."""
    entry = _entry_record(storage)
    if entry is not None and entry not in _MODEL_RECORDS:
        _migrate(storage, entry)


def _migrate(storage: Storage, entry: str) -> Json:
    before = format_of(storage, entry)
    damaged = []
    if before < FORMAT:
        log.info("migrating %s from format %d to %d", storage.location, before, FORMAT)
        try:
            if entry in _MODEL_RECORDS:
                damaged = _migrate_model(storage, entry)
            else:
                damaged = _migrate_root(storage)
        except OSError as error:
            raise CorpusmillError(f"cannot migrate {storage.location}: {error}") from None
    for name in damaged:
        log.warning("%s/%s is damaged. %s", storage.location, name, storage.how_to_mend())
    return {
        "root": storage.location,
        "migrated": before < FORMAT,
        "from_format": before,
        "format": FORMAT,
        "damaged": damaged,
    }


def _entry_record(storage: Storage) -> str | None:
    """The record whose format is that of the whole folder."""
    for name in map(snapshot_name, reversed(snapshot_numbers(storage))):
        with suppress(DamagedRecord):
            format_of(storage, name)
            return name
    names = storage.names("")
    return next((name for name in (MARKER, *_MODEL_RECORDS) if name in names), None)


def _migrate_model(storage: Storage, name: str) -> list[str]:
    record = require_record(storage, name)
    damaged = damage.check_files(storage, Output.from_json(record).files)
    replace_record(storage, name, record)
    return damaged


def _migrate_root(storage: Storage) -> list[str]:
    with alone(storage):
        records, files = damage.survey(storage)
        damaged = records + damage.check_files(storage, files)
        snapshots, upgrade = {}, IndexUpgrade(storage)
        for name in map(snapshot_name, snapshot_numbers(storage)):
            with suppress(DamagedRecord):  # the survey has listed it
                if format_of(storage, name) == 1:
                    record = require_record(storage, name)
                    snapshots[name] = format_1.upgraded(storage, record, upgrade)
        replace_record(storage, MARKER, {})
        for name, snapshot in snapshots.items():
            replace_record(storage, name, snapshot)
    return damaged
