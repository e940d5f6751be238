"""Comparing the input files of today with those that a root has read."""

from dataclasses import replace

from corpusmill.config import Settings
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.pipeline.dag import STAGES
from corpusmill.pipeline.recipes import method_of
from corpusmill.pipeline.wishes import Wishes
from corpusmill.sources.files import EDGE_FORMAT, SourceFile
from corpusmill.sources.formats import FORMATS
from corpusmill.sources.id_lists import hash_of_ids
from corpusmill.sources.ledger import Change, Entry, read_ledger
from corpusmill.sources.listing import one_file
from corpusmill.stages.ingest.reading import reading_method
from corpusmill.store.manifest import Manifest, is_intact
from corpusmill.store.reader import Tables
from corpusmill.store.storage import Storage


def work_out_change(
    storage: Storage,
    base: Manifest | None,
    files: list[SourceFile],
    settings: Settings,
    wishes: Wishes,
) -> tuple[Change, list[str]]:
    """The change, and notes on it."""
    if base is None:
        return Change(files), []
    if not is_intact(storage, base.output):
        raise CorpusmillError(
            f"{storage.location} has lost files of its documents; `corpusmill verify` names them. "
            "Restore them, roll back, or start over with: corpusmill build INPUT --replace"
        )
    ledger = read_ledger(Tables(storage, tuple(base.output.files)))
    files = _named_as_before(files, ledger)
    # Under other settings or libraries, the same file gives other records.
    same_method = reading_method(method_of(STAGES["ingest"], settings)) == reading_method(
        base.recipe
    )
    known = {entry.file.identity for entry in ledger.values()} if same_method else set()
    to_read = [file for file in files if file.identity not in known]

    gone = ledger.keys() - {file.location for file in files}
    pruned = {
        f for f in gone if wishes.prune or (wishes.replace and ledger[f].file.format == EDGE_FORMAT)
    }
    notes = []
    if kept := sorted(gone - pruned):
        built_with = base.recipe["settings"]
        if any(
            built_with[key] != settings.flat()[key] for key in ("input.fields", "input.columns")
        ):
            raise InputError(
                f"input.fields and input.columns cannot change, since {kept[0]} is gone and cannot "
                "be read again. Restore it, or give --prune."
            )
        notes.append(
            f"input files that are gone: {len(kept):,}, such as {kept[0]}. "
            "What they held stays, unless you give --prune."
        )
    withdrawn = sorted(pruned | (ledger.keys() & {file.location for file in to_read}))

    delete = one_file(wishes.delete, storage.endpoint) if wishes.delete else None
    change = Change(
        to_read,
        base,
        ledger,
        withdrawn,
        delete,
        hash_of_ids(delete) if delete else None,
        wishes.compact,
        kept,
    )
    return change, notes


def _named_as_before(files: list[SourceFile], ledger: dict[str, Entry]) -> list[SourceFile]:
    """Records without an id are named after their file, so a name never passes to another."""
    taken = {entry.file.name for entry in ledger.values()}

    def name(file: SourceFile) -> str:
        if file.location in ledger:
            return ledger[file.location].file.name
        names_document = file.format in FORMATS and FORMATS[file.format].one_document
        return file.location if file.name in taken and not names_document else file.name

    return [replace(file, name=name(file)) for file in files]
