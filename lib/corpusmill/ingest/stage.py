"""Read the inputs into segments, and work out which rows are live and where links lead."""

from collections import Counter
from dataclasses import replace

from corpusmill.corpus import tables
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import (
    AS_READ,
    DOCUMENTS,
    LINKS,
    LIVE,
    REJECTS,
    SEGMENT_TABLES,
    TOMBSTONES,
)
from corpusmill.ingest import maintenance, summary
from corpusmill.ingest.build_input import IngestInput
from corpusmill.ingest.checks import check_ingest
from corpusmill.ingest.context import IngestContext
from corpusmill.ingest.duplicates import aliases, spellings
from corpusmill.ingest.duplicates.find import find_duplicates
from corpusmill.ingest.history import renaming
from corpusmill.ingest.history.by_id import judge_versions
from corpusmill.ingest.history.judging import Judged, counts_of, verdicts_of
from corpusmill.ingest.history.originals import copy_originals
from corpusmill.ingest.read_sources import read_sources
from corpusmill.ingest.row_status import standing
from corpusmill.ingest.settings import (
    DuplicateSettings,
    InputSettings,
    LinkSettings,
    RefreshSettings,
)
from corpusmill.ingest.source_manifest import Change, Entry, write_ledger
from corpusmill.ingest.takedown.marks import learn_marks
from corpusmill.ingest.write_status import write_states
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, files_of, total_of
from corpusmill.store.reader import Tables
from corpusmill.store.table import DataFile


def run(context: StageContext, settings: Settings) -> Output:
    assert isinstance(context.build_input, IngestInput)
    return _ingest(IngestContext(**vars(context), change=context.build_input.change), settings)


def _ingest(context: IngestContext, settings: Settings) -> Output:
    change, storage = context.change, context.storage
    base = change.base.output if change.base else Output([], {"edge_files": {}, "deletes": []})
    before, withdrawn = Tables(storage, tuple(base.files)), set(change.withdrawn)
    parts = read_sources(context, settings)
    read_now = _entries(change, parts)
    ledger = {name: e for name, e in change.ledger.items() if name not in withdrawn} | read_now
    counts = summary.summed(ledger.values())

    dropped = {segment for segment, file in base.stats["edge_files"].items() if file in withdrawn}
    stored = [
        f
        for f in [*base.files, *files_of(parts)]
        if f.table in SEGMENT_TABLES and f.part not in dropped
    ]
    stored, judged = _judged(context, settings, stored, before, counts["rows"]["revisits"] > 0)
    tables_now, versions = Tables(storage, tuple(stored)), verdicts_of(judged)
    segments, rows = segments_with(tables_now, DOCUMENTS), counts["rows"] + counts_of(judged)

    sought = _possible(settings[DuplicateSettings], rows)
    duplicates, signatures = find_duplicates(context, sought, segments, versions)
    blocklist = learn_marks(context, segments, versions, duplicates)
    has_aliases = (
        rows["aliased"] or rows["copies for revisits"] or settings[InputSettings].same_id == "keep"
    )
    may_lead_elsewhere = has_aliases or sought.variants or blocklist.files
    names = []
    if duplicates or (may_lead_elsewhere and tables_now[LINKS].rows):
        verdicts = versions + duplicates
        linking = standing(context, segments_with(tables_now, DOCUMENTS, LINKS), verdicts)
        spelled = spellings.of_links(context, linking, versions) if sought.variants else []
        names = aliases.follow(context, linking, verdicts, spelled, blocklist)
    written = write_states(context, segments, versions, aliases.verdicts(names), blocklist)
    states, kept = [state for state, _ in written], sum(state.stats["live"] for state, _ in written)

    files = [file for file in stored if file.table in AS_READ] + files_of([*states, *signatures])
    if change.base:
        deleted = {
            s.name: state.stats["deleted"] for s, state in zip(segments, states, strict=True)
        }
        files = maintenance.compacted(
            context, files, deleted, settings[RefreshSettings].small_segments
        )
    earlier_collisions = [file for each in judged for file in each.earlier_collisions]
    new_collisions = [file for each in judged for file in each.new_collisions]
    new_rejects = [file for file in files_of(parts) if file.table == REJECTS.name] + new_collisions
    files += [
        *maintenance.rejects_in_force(context, before[REJECTS]),
        *earlier_collisions,
        *new_rejects,
    ]
    files += [file for each in judged for file in each.tombstones]
    files += [*files_of(aliases.write(context, names)), *write_ledger(storage, ledger)]

    links = total_of(states, "links") + counts["rows"]["edges"]
    edge_files = base.stats["edge_files"] | {
        k: v for p in parts for k, v in p.stats["edge_files"].items()
    }
    deletes = [*([] if change.to_read else base.stats["deletes"]), change.delete_hash]
    counts_now = summary.summed(read_now.values())
    summary.count_collisions(counts, earlier_collisions + new_collisions)
    summary.count_collisions(counts_now, new_collisions)
    summary.count_skipped(counts, rows, total_of(states, "blocked"))
    stats = summary.record_stats(counts, kept, total_of(states, "duplicate"), links) | {
        "generation": change.generation,
        "format_versions": change.format_versions,
        "changes": summary.count_changes(context, [each for _, each in written if each], kept),
        "deleted_on_request": total_of(states, "requested"),
        "deletes": list(filter(None, deletes)),
        "compact": change.compact,
        "blocks": blocklist.version,
        "read_now": summary.reading_stats(counts_now),
        "new_rejects": [file.path for file in new_rejects],
        "new_collisions": counts_now["rows"]["collisions"],
        "edges": counts["rows"]["edges"],
        "edge_files": {
            segment: file for segment, file in edge_files.items() if segment not in dropped
        },
    }
    return Output(files, stats, summary.warnings_of(counts_now, settings[InputSettings], judged))


def _entries(change: Change, parts: list[Output]) -> dict[str, Entry]:
    entries = {f.location: Entry(f, Counter(), change.generation_of(f)) for f in change.to_read}
    for part in parts:
        for location, counts in part.stats["files"].items():
            entries[location].counts.update(counts)
    return entries


def _judged(
    context: IngestContext,
    settings: Settings,
    stored: list[DataFile],
    before: Tables,
    revisits: bool,
) -> tuple[list[DataFile], list[Judged]]:
    """The files of all segments, with copies for revisits and new ids, and their verdicts."""

    def judge() -> tuple[list[Segment], list[Judged]]:
        segments = segments_with(Tables(context.storage, tuple(stored)), DOCUMENTS)
        return segments, judge_versions(
            context, segments, before, settings[InputSettings].same_id, revisits
        )

    segments, judged = judge()
    if counts_of(judged)["open revisits"]:
        current = standing(context, segments, verdicts_of(judged))
        if copies := copy_originals(context, current, settings[InputSettings]):
            stored = stored + copies
            segments, judged = judge()
    if counts_of(judged)["renamed"]:
        segments = renaming.renamed(context, segments, verdicts_of(judged))
        renamed = {(f.table, f.part): f for segment in segments for f in segment.tables.files}
        stored = [renamed.get((file.table, file.part), file) for file in stored]
    return stored, judged


def _possible(settings: DuplicateSettings, rows: Counter[str]) -> DuplicateSettings:
    """Without the kinds of duplicates that these rows cannot have."""
    return replace(
        settings,
        canonical=settings.canonical and bool(rows["canonical"] or rows["copies for revisits"]),
        variants=settings.variants and bool(rows["web addresses"] or rows["aliased"]),
    )


STAGE = Stage(
    name="ingest",
    version=1,
    settings=(InputSettings, LinkSettings, DuplicateSettings),
    ignores=("input.max_rejected", "input.max_damaged_files"),
    libraries=("ada-url", "mwparserfromhell", "resiliparse", "w3lib"),
    reads=(),
    writes=(
        *(DOCUMENTS, tables.CAPTURES, LIVE, tables.DUPLICATES, tables.SIGNATURES, tables.ALIASES),
        *(LINKS, tables.LINK_NAMES, tables.LINK_ANCHORS, tables.LINK_WEIGHTS),
        *(REJECTS, tables.SOURCES, TOMBSTONES),
    ),
    run=run,
    runs="by default",
    also_sees=(RefreshSettings,),
    checks=check_ingest,
    incremental=True,
)
