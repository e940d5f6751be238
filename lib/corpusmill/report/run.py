"""The run: its stages, and what changed since the snapshot before."""

from corpusmill.corpus.kept import counts_of
from corpusmill.report import charts
from corpusmill.report.sections import Card, Section, shortened, size
from corpusmill.store.manifest import Manifest
from corpusmill.store.runs import last_run
from corpusmill.store.snapshot import Snapshot, load_snapshot, snapshot_numbers


def run_section(snapshot: Snapshot) -> Section:
    section = Section("The run")
    manifests = dict(zip(snapshot.stages, snapshot.manifests(snapshot.stages), strict=True))
    section.cards += [_stages_card(manifests), _output_card(manifests)]
    if earlier := [n for n in snapshot_numbers(snapshot.storage) if n < snapshot.number]:
        section.cards.append(_changes_card(load_snapshot(snapshot.storage, earlier[-1]), snapshot))

    last = last_run(snapshot.storage)
    if last and last["exit_code"]:
        error = last["error"][:500]
        section.warnings.append(f"The last run failed, and published nothing: {error}")
    if snapshot.behind:
        section.warnings.append(f"These stages show an older corpus: {', '.join(snapshot.behind)}.")
    for name, own in manifests.items():
        for w in own.output.warnings[:10]:
            section.warnings.append(w[:500] if w.startswith(name) else f"{name}: {w[:500]}")
    return section


def _stages_card(manifests: dict[str, Manifest]) -> Card:
    writers = {
        table: name for name, own in manifests.items() for table in own.output.listing.totals()
    }
    parents = {}
    for name, own in manifests.items():
        stages = dict.fromkeys(map(writers.get, own.cache_key["inputs"]))
        parents[name] = [stage for stage in stages if stage and stage != name]
        if not parents[name] and name != "ingest":
            parents[name] = ["ingest"]
    notes = {name: f"{own.seconds:,.1f} s" for name, own in manifests.items()}
    reads = " ".join(f"{name} reads from {', '.join(own)}." for name, own in parents.items() if own)
    picture = charts.stage_tree(parents, notes, f"The stages as a tree, with their times. {reads}")
    return Card("Stages", "Each hangs from the last stage that it waits for.", picture)


def _output_card(manifests: dict[str, Manifest]) -> Card:
    totals = {name: own.output.listing.total() for name, own in manifests.items()}
    rows = [(name, f"{total.rows:,}", size(total.size_bytes)) for name, total in totals.items()]
    most = max(total.size_bytes for total in totals.values()) or 1
    bars = [total.size_bytes / most for total in totals.values()]
    return Card("Output", columns=("Stage", "Rows", "Size"), rows=rows, bars=bars)


def _changes_card(before: Snapshot, now: Snapshot) -> Card:
    old, new = (snapshot.manifest("ingest").output.stats for snapshot in (before, now))
    rows = [
        ("Documents", f"{counts_of(before)['documents']:,} → {counts_of(now)['documents']:,}"),
        ("Links", f"{old['links']['kept']:,} → {new['links']['kept']:,}"),
    ]
    if new["generation"] == old["generation"] + 1:
        rows += [(k.title(), f"{new['changes'][k]:,}") for k in ("added", "replaced", "deleted")]
    rows += [
        (key, shortened(f"{before.settings[key]} → {value}"))
        for key, value in now.settings.items()
        if before.settings.get(key, value) != value
    ]
    built = [name for name, manifest in now.stages.items() if before.stages.get(name) != manifest]
    note = f"Stages built anew: {', '.join(built) or 'none'}."
    if now.restores:
        note = f"This is a rollback to snapshot {now.restores}."
    return Card(f"Since snapshot {before.number}", note, columns=("What", "Change"), rows=rows)
