"""Read the inputs into segments, and work out which rows are live and where links lead."""

import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from corpusmill.corpus import tables
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS, LINKS, LIVE, REJECTS
from corpusmill.engine.relation import for_segment, keyed
from corpusmill.ingest import statistics
from corpusmill.ingest.build_input import IngestInput
from corpusmill.ingest.change import Change, IngestContext
from corpusmill.ingest.compaction import compacted
from corpusmill.ingest.duplicates import aliases
from corpusmill.ingest.duplicates.find import find_duplicates
from corpusmill.ingest.duplicates.match_urls import match_links
from corpusmill.ingest.field_catalog import catalog_fields
from corpusmill.ingest.history.copy_originals import copy_originals
from corpusmill.ingest.history.resolve_versions import resolve_versions
from corpusmill.ingest.history.rewrite_ids import rewrite_ids
from corpusmill.ingest.history.version_status import Resolution
from corpusmill.ingest.read_sources import read_sources, rejects_in_force
from corpusmill.ingest.row_status import segment_statuses
from corpusmill.ingest.settings import (
    DuplicateSettings,
    InputSettings,
    LinkSettings,
    RefreshSettings,
)
from corpusmill.ingest.source_manifest import SourceEntry, SourceManifest, write_source_manifest
from corpusmill.ingest.takedown.derived_keys import derive_keys
from corpusmill.ingest.write_status import write_statuses
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.concurrency import in_threads
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables


def run(stage_context: StageContext, settings: Settings) -> Output:
    assert isinstance(stage_context.build_input, IngestInput)
    change = stage_context.build_input.change
    context = IngestContext(**vars(stage_context), change=change)
    base = change.base.output if change.base else Output([], {"deletes": []})
    before = Tables(context.storage, tuple(base.files))

    parts = read_sources(context, settings)
    read_now = _entries(change, parts)
    source_manifest = change.unchanged | read_now
    counts = statistics.summed(source_manifest.values())
    counts_now = statistics.summed(read_now.values())
    withdrawn = set(change.withdrawn)
    stored = [file for file in base.files if file.origin not in withdrawn]
    stored += [file for part in parts for file in _with_origins(part)]
    stored = [file for file in stored if file.table in tables.SEGMENT_TABLES]

    has_revisits = counts["rows"]["revisits"] > 0
    tables_now, resolution = _resolve(context, settings, stored, before, has_revisits)
    versions = resolution.statuses
    segments = segments_with(tables_now, DOCUMENTS)
    rows = counts["rows"] + resolution.counts

    sought = _possible(settings[DuplicateSettings], rows)
    duplicates, signatures = find_duplicates(context, sought, segments, versions)
    blocklist = derive_keys(context, segments, versions, duplicates)
    has_tags = settings[InputSettings].same_id == "keep"
    has_aliases = rows["aliased"] or rows["copies for revisits"] or has_tags
    may_lead_elsewhere = has_aliases or sought.variants or blocklist.files
    names = []
    if duplicates or (may_lead_elsewhere and tables_now[LINKS].rows):
        statuses = versions + duplicates
        linking = segment_statuses(context, segments_with(tables_now, DOCUMENTS, LINKS), statuses)
        variants = match_links(context, linking, versions) if sought.variants else []
        names = aliases.follow(context, linking, statuses, variants, blocklist)
    final_statuses = keyed(versions, for_segment) + keyed(names, aliases.duplicate_statuses)
    written = write_statuses(context, segments, final_statuses, blocklist)

    files = [file for file in tables_now.files if file.table in tables.AS_READ]
    files += [file for each in written for file in each.files] + files_of(signatures)
    deleted = {s.name: each.counts["deleted"] for s, each in zip(segments, written, strict=True)}
    files = compacted(context, files, deleted, settings)
    totals = sum((each.counts for each in written), Counter[str]())
    named, fields = settings[InputSettings].named_fields, list[Json]()
    if named or rows["with fields"]:
        merged = Tables(context.storage, tuple(files))
        fields, type_files = catalog_fields(context, merged, before, named, totals["live"])
        files += type_files
    new_rejects = [file for file in files_of(parts) if file.table == REJECTS.name]
    new_rejects += resolution.new_collisions
    files += rejects_in_force(context, before[REJECTS]) + resolution.earlier_collisions
    files += new_rejects  # last, which is how `root_status.new_rejects` finds them
    files += resolution.tombstones + aliases.write(context, names)
    files += write_source_manifest(context.storage, source_manifest)

    flipped = [each.flipped for each in written if each.flipped]
    deletes = [*([] if change.to_read else base.stats["deletes"]), change.delete_hash]
    statistics.count_collisions(counts, resolution.earlier_collisions + resolution.new_collisions)
    statistics.count_collisions(counts_now, resolution.new_collisions)
    statistics.count_skipped(counts, rows, totals["blocked"])
    stats = statistics.record_stats(counts, totals) | {
        "generation": change.generation,
        "fields": fields,
        "format_versions": change.format_versions,
        "changes": statistics.count_changes(context, flipped, totals["live"]),
        "deleted_on_request": totals["requested"],
        "deletes": [digest for digest in deletes if digest],
        "compact": change.compact,
        **_removals(base, files, change.compact),
        "blocks": blocklist.version,
        "read_now": statistics.reading_stats(counts_now),
        "new_rejects": [file.path for file in new_rejects[:1]],
        "new_collisions": counts_now["rows"]["collisions"],
        "edges": counts["rows"]["edges"],
    }
    warnings = statistics.warnings_of(counts_now, settings[InputSettings], resolution)
    return Output(files, stats, warnings)


def _with_origins(part: Output) -> list[DataFile]:
    """A task's files. Those that hold an edge file's links name it, and go when it does."""
    origins = part.stats["edge_files"]
    return [replace(f, origin=origins[f.part]) if f.part in origins else f for f in part.files]


def _removals(base: Output, files: list[DataFile], compact: bool) -> Json:
    """What tells a later stage whether it may still hold the words of segments that are gone."""
    before, now = (
        {f.part for f in each if f.table == DOCUMENTS.name} for each in (base.files, files)
    )
    return {
        "has_removed_segments": base.stats.get("has_removed_segments") or not before <= now,
        "last_compaction": uuid.uuid4().hex if compact else base.stats.get("last_compaction"),
    }


def _entries(change: Change, parts: list[Output]) -> SourceManifest:
    entries = {
        f.location: SourceEntry(f, Counter(), change.generation_of(f)) for f in change.to_read
    }
    for part in parts:
        for location, counts in part.stats["files"].items():
            entries[location].counts.update(counts)
    return entries


def _resolve(
    context: IngestContext,
    settings: Settings,
    stored: list[DataFile],
    before: Tables,
    has_revisits: bool,
) -> tuple[Tables, Resolution]:
    """Resolve the versions of each id. The tables returned have copies for revisits and new ids."""
    inputs = settings[InputSettings]
    segments = segments_with(Tables(context.storage, tuple(stored)), DOCUMENTS)
    resolution = resolve_versions(context, segments, before, inputs.same_id, has_revisits)
    if resolution.counts["open revisits"]:
        current = segment_statuses(context, segments, resolution.statuses)
        if copies := copy_originals(context, current, inputs):
            stored = stored + copies
            segments = segments_with(Tables(context.storage, tuple(stored)), DOCUMENTS)
            resolution = resolve_versions(context, segments, before, inputs.same_id, has_revisits)
    if resolution.counts["renamed"]:
        rewritten = rewrite_ids(context, segments, resolution.statuses)
        replacements = {(file.table, file.part): file for file in rewritten}
        stored = [replacements.get((file.table, file.part), file) for file in stored]
    return Tables(context.storage, tuple(stored)), resolution


def _possible(settings: DuplicateSettings, rows: Counter[str]) -> DuplicateSettings:
    """The settings without the kinds of duplicates that these rows cannot have."""
    return replace(
        settings,
        canonical=settings.canonical and bool(rows["canonical"] or rows["copies for revisits"]),
        variants=settings.variants and bool(rows["web addresses"] or rows["aliased"]),
    )


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    stored = snapshot.tables("ingest")
    segments = segments_with(stored, DOCUMENTS)
    live = sum(in_threads(lambda segment: int(segment.live().sum()), segments))
    kept = snapshot.manifest("ingest").output.stats["records"]["kept"]
    yield Invariant("live rows and documents kept", live, kept)
    yield Invariant("rows of live and documents", stored[LIVE].rows, stored[DOCUMENTS].rows)


STAGE = Stage(
    name="ingest",
    version=1,
    settings=(InputSettings, LinkSettings, DuplicateSettings),
    ignores=("input.max_rejected", "input.max_damaged_files"),
    libraries=("ada-url", "mwparserfromhell", "pycld2", "resiliparse", "w3lib"),
    reads=(),
    writes=(
        *(DOCUMENTS, tables.CAPTURES, LIVE, tables.DUPLICATES, tables.SIGNATURES, tables.ALIASES),
        *(LINKS, tables.LINK_NAMES, tables.LINK_ANCHORS, tables.LINK_WEIGHTS),
        *(tables.FIELD_TYPES, REJECTS, tables.SOURCES, tables.TOMBSTONES),
    ),
    run=run,
    runs="by default",
    also_sees=(RefreshSettings,),
    checks=_check,
    incremental=True,
)
