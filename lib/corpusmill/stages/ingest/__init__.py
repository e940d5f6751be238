"""Read the inputs into segments, and work out which rows are live and where links lead."""

from collections import Counter

from corpusmill.config import Settings
from corpusmill.corpus import tables
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS, LINKS, LIVE, REJECTS, TOMBSTONES
from corpusmill.sources.ledger import Change, Entry, write_ledger
from corpusmill.spark.context import StageContext
from corpusmill.spark.relation import Saved
from corpusmill.stages.ingest import aliases, copies, near, renaming, summary, upkeep
from corpusmill.stages.ingest.reading import read_sources
from corpusmill.stages.ingest.verdicts import standing, write_states
from corpusmill.stages.ingest.versions import judge_versions
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Output, files_of, total_of
from corpusmill.store.reader import Tables

_LINK_TABLES = {
    t.name for t in (LINKS, tables.LINK_NAMES, tables.LINK_ANCHORS, tables.LINK_WEIGHTS)
}
SEGMENT_TABLES = {DOCUMENTS.name, LIVE.name, *_LINK_TABLES}


def run(context: StageContext, settings: Settings) -> Output:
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
    segments = segments_with(Tables(storage, tuple(stored)), DOCUMENTS)
    judged = judge_versions(context, segments, before, settings.input.same_id)
    versions = [each.verdicts for each in judged if each.verdicts]
    if any(each.renamed for each in judged):
        segments = renaming.renamed(context, segments, versions)
        current = {(f.table, f.part): f for segment in segments for f in segment.tables.files}
        stored = [current.get((file.table, file.part), file) for file in stored]
    has_links = any(file.table == LINKS.name for file in stored)
    names, signatures = _copies_and_aliases(
        context, settings, segments, versions, counts, has_links
    )
    written = write_states(context, segments, versions, aliases.verdicts(names))
    states, kept = [state for state, _ in written], sum(state.stats["live"] for state, _ in written)

    files = [file for file in stored if file.table in _LINK_TABLES] + files_of(
        [*states, *signatures]
    )
    if change.base:
        deleted = {
            s.name: state.stats["deleted"] for s, state in zip(segments, states, strict=True)
        }
        files = upkeep.compacted(context, files, deleted, settings.refresh.small_segments)
    earlier_collisions = [file for each in judged for file in each.earlier_collisions]
    new_collisions = [file for each in judged for file in each.new_collisions]
    new_rejects = [file for file in files_of(parts) if file.table == REJECTS.name] + new_collisions
    files += [*upkeep.rejects_in_force(context, before[REJECTS]), *earlier_collisions, *new_rejects]
    files += [file for each in judged for file in each.tombstones]
    files += [*files_of(aliases.write(context, names)), *write_ledger(storage, ledger)]

    links = sum(file.rows for file in files if file.table == LINKS.name)
    edge_files = base.stats["edge_files"] | {
        k: v for p in parts for k, v in p.stats["edge_files"].items()
    }
    deletes = [*([] if change.to_read else base.stats["deletes"]), change.delete_hash]
    counts_now = summary.summed(read_now.values())
    summary.count_collisions(counts, earlier_collisions + new_collisions)
    summary.count_collisions(counts_now, new_collisions)
    stats = summary.record_stats(counts, kept, total_of(states, "duplicate"), links) | {
        "generation": change.generation,
        "changes": summary.count_changes(context, [rows for _, rows in written if rows], kept),
        "deleted_on_request": total_of(states, "requested"),
        "deletes": list(filter(None, deletes)),
        "compact": change.compact,
        "read_now": summary.reading_stats(counts_now),
        "new_rejects": [file.path for file in new_rejects],
        "new_collisions": counts_now["rows"]["collisions"],
        "edges": counts["rows"]["edges"],
        "edge_files": {
            segment: file for segment, file in edge_files.items() if segment not in dropped
        },
    }
    return Output(files, stats, summary.warnings_of(counts_now, settings.input, judged))


def _entries(change: Change, parts: list[Output]) -> dict[str, Entry]:
    entries = {f.location: Entry(f, Counter(), change.generation_of(f)) for f in change.to_read}
    for part in parts:
        for location, counts in part.stats["files"].items():
            entries[location].counts.update(counts)
    return entries


def _copies_and_aliases(
    context: StageContext,
    settings: Settings,
    segments: list[Segment],
    versions: list[Saved],
    counts: summary.Counts,
    has_links: bool,
) -> tuple[list[Saved], list[Output]]:
    """Every name that stands for another, and the signatures if any were needed."""
    duplicates, found, signatures = settings.duplicates, [], []
    if duplicates.canonical and counts["rows"]["canonical"]:
        found += copies.same_canonical(context, standing(context, segments, versions))
    if duplicates.text:
        found += copies.same_text(context, standing(context, segments, versions + found))
    if duplicates.near:
        texts = Tables(context.storage, tuple(f for s in segments for f in s[DOCUMENTS].files))
        signatures = near.sign(context, segments_with(texts, DOCUMENTS))
        found += near.similar(context, segments, signatures, versions + found, duplicates.threshold)
    has_aliases = counts["rows"]["aliased"] or settings.input.same_id == "keep"
    if not found and not (has_aliases and has_links):
        return [], signatures
    return aliases.follow(
        context, standing(context, segments, versions), versions + found
    ), signatures


STAGE = Stage(
    name="ingest",
    version=1,
    settings=("input", "links", "duplicates"),
    ignores=("input.max_rejected", "input.max_damaged_files"),
    libraries=("ada-url", "mwparserfromhell", "resiliparse", "w3lib"),
    reads=(),
    writes=(
        *(DOCUMENTS, tables.LIVE, tables.DUPLICATES, tables.SIGNATURES, tables.ALIASES),
        *(LINKS, tables.LINK_NAMES, tables.LINK_ANCHORS, tables.LINK_WEIGHTS),
        *(REJECTS, tables.SOURCES, TOMBSTONES),
    ),
    run=run,
)
