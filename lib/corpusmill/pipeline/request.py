"""What a build or a refresh is asked to do, checked against what the root remembers."""

from dataclasses import dataclass, replace

from corpusmill.config import Settings, endpoint_in, flatten, require_known
from corpusmill.corpus.tables import TOMBSTONES
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.migration import migrate_if_root
from corpusmill.pipeline import mending, teleport_query
from corpusmill.pipeline.blocking import blocks_for
from corpusmill.pipeline.change import without_reading, work_out_change
from corpusmill.pipeline.dag import select
from corpusmill.pipeline.wishes import Wishes
from corpusmill.sources.ledger import Change
from corpusmill.sources.listing import Listing, list_sources
from corpusmill.stages.stage import Stage
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.damage import set_aside
from corpusmill.store.layout import MARKER, SNAPSHOT
from corpusmill.store.manifest import Manifest
from corpusmill.store.outputs import failures_of_writing
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot, latest_snapshot
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class Request:
    storage: Storage
    previous: Snapshot | None
    sources: Json
    """What the root will remember: inputs with formats, link files, and lists of ids among them."""
    change: Change
    settings: Settings
    stages: list[Stage]
    may_shrink: bool
    notes: list[str]
    remembered: Json
    """The settings that the root will have."""
    damaged_snapshots: list[str]
    """To be set aside once a later one is published."""
    restores: int | None = None
    """For a rollback, the snapshot that `previous` repeats."""

    @property
    def last_ingest(self) -> Manifest | None:
        return _last_ingest(self.previous)


def resolve(wishes: Wishes) -> Request:
    """Unless it is for a dry run, this migrates an older root and sets damaged files aside."""
    with failures_of_writing(wishes.root):
        return _resolve(wishes)


def _resolve(wishes: Wishes) -> Request:
    changes = {key: value for given in wishes.settings for key, value in flatten(given).items()}
    storage = Storage(wishes.root, endpoint_in(changes))
    require_known(changes)  # a slip in the arguments must not migrate a root
    select(wishes.stages)
    damaged = mending.find_damage(storage) if wishes.replace and not wishes.dry_run else []
    if not wishes.dry_run:
        migrate_if_root(storage)
    if damaged_latest := list(filter(SNAPSHOT.fullmatch, damaged)):
        previous: Snapshot | None = mending.in_place_of_latest(storage, wishes.starts_over)
    else:
        previous = latest_snapshot(storage)
    remembered = (Settings.stored(previous.settings) if previous else Settings()).changed(changes)
    settings = remembered.reaching(storage)
    storage = Storage(wishes.root, settings.storage.endpoint)
    if previous is None and wishes.refresh:
        raise InputError(
            f"nothing is published in {storage.location}, so there is nothing to refresh. "
            f"Start with: corpusmill build INPUT --out {storage.location}"
        )
    if previous is None:
        _require_unused(storage)
    stages = select(
        wishes.stages or (previous.wanted if previous and wishes.keeps_stages else None)
    )
    names = [stage.name for stage in stages]
    if previous and wishes.replace:
        names += mending.stages_to_mend(previous, damaged)
        previous = mending.without_lost_manifests(previous)
    if any(teleport_query.of(stage, settings) for stage in select(names)):
        names.append(teleport_query.INDEX_STAGE)

    base = None if wishes.starts_over else _base(previous)
    sources, listing = _listed(wishes, previous, settings, is_first=base is None)
    change, notes = work_out_change(storage, base, listing.files, settings, wishes, damaged)
    change = replace(change, blocklist=blocks_for(wishes, storage))
    if wishes.starts_over and (last := _last_ingest(previous)) and _has_deletions(last):
        notes.append("starting over, which forgets the ids that were deleted from this root")
    if wishes.replace and wishes.dry_run:
        notes.append("a dry run does not look for damaged files; `corpusmill verify` does")
    set_aside(storage, (name for name in damaged if name not in damaged_latest))
    may_shrink = wishes.allow_shrink or wishes.starts_over or wishes.replaces_links
    notes = listing.notes + notes
    return Request(
        storage,
        previous,
        sources,
        change,
        settings,
        select(names),
        may_shrink,
        notes,
        remembered.flat(),
        damaged_latest,
    )


def resolve_rollback(restored: Snapshot, blocklist: Blocklist, changes: Json) -> Request:
    """Bring the snapshot that a rollback restores up to today's blocks. No input is read."""
    storage, remembered = restored.storage, Settings.stored(restored.settings)
    settings = remembered.changed(changes).reaching(storage)
    previous = replace(restored, number=restored.number - 1)
    change = without_reading(storage, restored.manifest("ingest"), settings)
    return Request(
        storage,
        previous,
        restored.sources,
        replace(change, blocklist=blocklist),
        settings,
        select(restored.wanted),
        may_shrink=True,
        notes=[],
        remembered=remembered.flat(),
        damaged_snapshots=[],
        restores=restored.restores,
    )


def _last_ingest(previous: Snapshot | None) -> Manifest | None:
    return previous.manifest("ingest") if previous and "ingest" in previous.stages else None


def _base(previous: Snapshot | None) -> Manifest | None:
    """A root may hold more than its files do, so every run carries on from the last."""
    base = _last_ingest(previous)
    if previous and base is None:
        raise CorpusmillError(
            f"{previous.storage.location} has lost the manifest of its documents, which cannot be "
            f"made again. {mending.last_resorts(previous.storage)}"
        )
    return base


def _has_deletions(ingest: Manifest) -> bool:
    return any(file.table == TOMBSTONES.name for file in ingest.output.files)


def _listed(
    wishes: Wishes, previous: Snapshot | None, settings: Settings, is_first: bool
) -> tuple[Json, Listing]:
    """The sources that the root will remember, and the files that they have today."""
    known = previous.sources if previous else {"inputs": {}, "links": []}
    sources = _sources(wishes, known)
    inputs, links = sources["inputs"], sources["links"]
    optional = set() if is_first else {*inputs, *links} - {*wishes.inputs, *wishes.links}
    endpoint = settings.storage.endpoint
    listing = list_sources(list(inputs), links, inputs, settings.input, endpoint, optional)
    # A list of ids that lies among the inputs is no document, on later nights either.
    id_lists = {*known.get("id_lists", ()), wishes.delete, settings.pagerank.teleport}
    id_lists |= {wishes.block, wishes.unblock}
    if found := [file.location for file in listing.files if file.location in id_lists]:
        sources["id_lists"] = found
    files = [file for file in listing.files if file.location not in id_lists]
    return sources, replace(listing, files=files)


def _sources(wishes: Wishes, known: Json) -> Json:
    inputs = {
        location: wishes.format or known["inputs"].get(location) for location in wishes.inputs
    }
    if wishes.refresh:
        return {
            "inputs": known["inputs"] | inputs,
            "links": sorted({*known["links"], *wishes.links}),
        }
    for key, given in (("inputs", wishes.inputs), ("links", wishes.links)):
        if given and known[key] and set(given) != set(known[key]) and not wishes.replace:
            raise InputError(
                f"{wishes.root} was built from other {key}: {', '.join(list(known[key])[:5])}. "
                "Add to them with `corpusmill refresh`, replace them with `corpusmill build "
                "--replace`, or choose another --out."
            )
    remembered = {location: wishes.format or format for location, format in known["inputs"].items()}
    sources = {"inputs": inputs or remembered, "links": wishes.links or known["links"]}
    if not sources["inputs"] and not sources["links"]:
        raise InputError(
            f"no input: name files, folders or patterns to build {wishes.root} from, "
            "or give --links"
        )
    return sources


def _require_unused(storage: Storage) -> None:
    """A slip in --out must not scatter tables among someone's own files."""
    if storage.is_file():
        raise InputError(f"{storage.location} is a file. A root is a folder.")
    names = {name for name in storage.names("") if not name.startswith(".")} - {"lost+found"}
    if names and not any(name.startswith(MARKER) for name in names):
        raise InputError(
            f"{storage.location} is not a corpusmill root, and not empty (found: "
            f"{', '.join(sorted(names)[:5])}). Choose a new or empty folder."
        )
