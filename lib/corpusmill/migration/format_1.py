"""The records of a format 1 snapshot, as format 2 has them. Its segments serve as they are."""

from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.corpus.fields.catalog import make_catalog
from corpusmill.corpus.tables import OWN_NAMES, TOMBSTONES, column_of
from corpusmill.errors import CorpusmillError, DamagedRecord
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.source_manifest import read_source_manifest
from corpusmill.ingest.web.urls import WEB_ADDRESS, normal_url
from corpusmill.migration.ppmi import reweighed
from corpusmill.migration.search_units import IndexUpgrade
from corpusmill.store.blocklist import NO_BLOCKS
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json, read_record
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter

_FORMAT_1_SETTINGS = {
    "input.same_id": "later",
    "input.typed": False,
    "input.noindex_pages": True,
    "duplicates.variants": False,
}
"""Settings that format 1 did not have, where today's default is another."""
_FORMAT_1_ANALYSIS = {
    "text.tokenizer": "unicode",
    "index.stemmer": "english",
    "index.stopwords": "english",
    "index.fold_accents": False,
}
"""The defaults that have changed. A root has its own values only if it has built their stage."""


def upgraded(storage: Storage, snapshot: Json, upgrade: IndexUpgrade) -> Json:
    """The snapshot's record. The manifests that change are committed under new names."""
    stages, behind = snapshot["stages"], snapshot["behind"]
    current = {stage: name for stage, name in stages.items() if stage not in behind}
    views = [current, *({**seen, stage: stages[stage]} for stage, seen in behind.items())]
    names = {}
    for view in views:
        ingest, tokenize, index, idf = (
            _manifest(storage, view, stage) for stage in ("ingest", "tokenize", "index", "idf")
        )
        if ingest:
            names[ingest.name] = _upgraded_ingest(storage, ingest).commit(storage).name
        if ingest and tokenize and index:
            names[index.name] = upgrade.index(index, tokenize, ingest).name
        if ingest and index and idf:
            with suppress(CorpusmillError):  # the survey has listed a file that is damaged
                names[idf.name] = upgrade.idf(idf, index, ingest).name
        pair_stages = (_manifest(storage, view, stage) for stage in ("cooccurrence", "ppmi", "svd"))
        names |= reweighed(storage, *pair_stages)

    def renamed(manifests: dict[str, str]) -> dict[str, str]:
        return {stage: names.get(name, name) for stage, name in manifests.items()}

    remembered = dict(snapshot["settings"])
    if remembered.get("search.prior_weight") == 1:  # the default of a formula that is gone
        del remembered["search.prior_weight"]
    return snapshot | {
        "settings": _FORMAT_1_ANALYSIS | remembered | _FORMAT_1_SETTINGS,
        "stages": renamed(stages),
        "behind": {stage: renamed(seen) for stage, seen in behind.items()},
    }


def _manifest(storage: Storage, names: dict[str, str], stage: str) -> Manifest | None:
    """None if it is damaged or missing, which must not keep the rest from migrating."""
    with suppress(DamagedRecord):
        if stage in names and read_record(storage, names[stage]):
            return Manifest.load(storage, names[stage])
    return None


def _upgraded_ingest(storage: Storage, ingest: Manifest) -> Manifest:
    settings = ingest.cache_key["settings"] | _FORMAT_1_SETTINGS | {"input.language_field": None}
    # With today's detector in its key, a root keeps its languages until its files are read again.
    libraries = ingest.cache_key["libraries"] | {"pycld2": version("pycld2")}
    stats = ingest.output.stats | {"new_collisions": 0, "blocks": NO_BLOCKS}
    stats["fields"] = _string_fields(settings)
    origins = ingest.output.stats["edge_files"]
    del stats["edge_files"]
    files = [replace(file, origin=origins.get(file.part, "")) for file in ingest.output.files]
    with suppress(CorpusmillError):  # the survey has listed a file that is damaged
        files = _with_deleted_addresses_respelled(Tables(storage, tuple(files)))
    output = replace(ingest.output, files=files, stats=stats)
    cache_key = ingest.cache_key | {"settings": settings, "libraries": libraries}
    return replace(ingest, cache_key=cache_key, output=output)


def _string_fields(settings: Json) -> list[Json]:
    """Each field that a setting names has a column of strings, and no other is stored."""
    given = InputSettings(fields=settings["input.fields"], columns=settings["input.columns"])
    named = [name for name in given.named_fields if column_of(name) not in OWN_NAMES]
    return make_catalog(dict.fromkeys(named, pa.string()), named)


def _with_deleted_addresses_respelled(tables: Tables) -> list[DataFile]:
    """Format 1 left the escapes in an address as they were written."""
    if not any(
        "warc" in (entry.file.format, entry.file.member_format)
        or entry.counts["skipped/warcinfo record"]
        for entry in read_source_manifest(tables).values()
    ):
        return list(tables.files)
    with TableWriter(tables.storage, TOMBSTONES) as respelled:
        for rows in tables[TOMBSTONES].batches():
            rows = rows.filter(pc.match_substring_regex(rows["id"], f"{WEB_ADDRESS}.*%"))
            ids = pa.array(map(normal_url, rows["id"].to_pylist()), pa.string())
            rows = rows.set_column(0, "id", ids).filter(pc.not_equal(ids, rows["id"]))
            respelled.append_table(rows)
    return [*tables.files, *respelled.files]
