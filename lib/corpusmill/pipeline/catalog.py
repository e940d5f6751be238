"""The tables and views that a snapshot can have, and the plug-ins that it needs for them."""

import logging
from dataclasses import replace
from functools import cache

from corpusmill.errors import InputError, MissingPlugin
from corpusmill.pipeline.stage import Stage
from corpusmill.pipeline.views import View
from corpusmill.registry import built_in_subjects, by_name, every_stage, missing_plugins
from corpusmill.store.file_list import FileList
from corpusmill.store.pages import read_pages
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import Table
from corpusmill.store.table_set import Tables

log = logging.getLogger("corpusmill")


def table_named(name: str) -> Table:
    """One of corpusmill's own tables, such as `pagerank`, for a stage to read."""
    return built_in_tables()[name]


@cache
def built_in_tables() -> dict[str, Table]:
    return {table.name: table for subject in built_in_subjects() for table in subject.tables}


def known_tables(snapshot: Snapshot | None = None) -> dict[str, Table]:
    """The tables that a snapshot can have, or without one those of every stage."""
    brought = [table for stage in _stages_to_ask(snapshot) for table in stage.writes]
    return by_name("tables", [*built_in_tables().values(), *brought])


def known_views(snapshot: Snapshot | None = None) -> dict[str, View]:
    """The views that a snapshot can have, or without one those of every stage."""
    views = [view for subject in built_in_subjects() for view in subject.views]
    for stage in _stages_to_ask(snapshot):
        views += [replace(view, stage=stage.name) for view in stage.views]
    return by_name("views", views)


def _stages_to_ask(snapshot: Snapshot | None) -> list[Stage]:
    """Importing stages takes a second, which is spent only for a table that no subject lists."""
    if snapshot is None or snapshot.plugins.get("stages"):
        return every_stage()
    stored = all_tables(snapshot).listing.totals().keys()
    return [] if stored <= built_in_tables().keys() else every_stage()


def require_plugins(snapshot: Snapshot, *kinds: str) -> None:
    """Raise if a plug-in is missing. `kinds` are stages, formats or tokenizers; by default all."""
    needed = {kind: found for kind, found in snapshot.plugins.items() if kind in kinds or not kinds}
    if missing := missing_plugins(needed):
        raise MissingPlugin(
            f"{snapshot.storage.location} needs a plug-in that is not installed: "
            f"{'; '.join(missing)}. Install it, or build a new root."
        )


def warn_of_missing_plugins(snapshot: Snapshot) -> None:
    for missing in missing_plugins(snapshot.plugins):
        log.warning("this root needs a plug-in that is not installed: %s", missing)


def all_tables(snapshot: Snapshot) -> Tables:
    listings = [manifest.output.listing for manifest in snapshot.manifests(snapshot.stages)]
    return Tables.listed(snapshot.storage, FileList.joined(listings))


def stored_table(snapshot: Snapshot, name: str) -> StoredTable:
    """A table as stored. That of a stage which is not built is empty."""
    known = known_tables(snapshot)
    if name not in known:
        require_plugins(snapshot, "stages")
        raise InputError(f"there is no table {name!r}. Choose from: {', '.join(known)}")
    if name in _tables_behind(snapshot):
        log.warning("%s is behind: its ids and rows are not those of the current tables", name)
    for stage in snapshot.stages:
        tables = snapshot.tables(stage)
        if tables[known[name]].files:
            return tables.with_mask(tables.mask and tables.mask.as_stored())[known[name]]
    return StoredTable(snapshot.storage, known[name], ())


def describe_tables(snapshot: Snapshot) -> Json:
    """Rows, bytes and files of each table that has rows."""
    warn_of_missing_plugins(snapshot)
    tables, behind = all_tables(snapshot), _tables_behind(snapshot)
    read_pages(tables.listing.pages())
    return {
        name: {
            "rows": stored.rows,
            "behind": name in behind,
            "bytes": sum(file.size_bytes for file in stored.files),
            "files": [f"{snapshot.storage.location}/{file.path}" for file in stored.files],
        }
        for name, table in known_tables(snapshot).items()
        if (stored := tables[table]).files
    }


def _tables_behind(snapshot: Snapshot) -> set[str]:
    manifests = snapshot.manifests(snapshot.behind)
    return {table for manifest in manifests for table in manifest.output.listing.totals()}
