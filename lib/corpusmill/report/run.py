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
    note = "Each hangs from the last stage that it waits for."
    section.cards.append(Card("Stages", note, picture))
    rows = [
        (n, f"{own.output.listing.total().rows:,}", size(_bytes(own)))
        for n, own in manifests.items()
    ]
    most = max(map(_bytes, manifests.values())) or 1
    bars = [_bytes(own) / most for own in manifests.values()]
    section.cards.append(Card("Output", "", None, ("Stage", "Rows", "Size"), rows, bars))
    if earlier := [n for n in snapshot_numbers(snapshot.storage) if n < snapshot.number]:
        section.cards.append(_changes(load_snapshot(snapshot.storage, earlier[-1]), snapshot))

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


def _bytes(manifest: Manifest) -> int:
    return manifest.output.listing.total().size_bytes


def _changes(before: Snapshot, now: Snapshot) -> Card:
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
    return Card(f"Since snapshot {before.number}", note, None, ("What", "Change"), rows)
