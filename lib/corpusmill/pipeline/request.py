"""What a build or a refresh is asked to do, checked against what the root remembers."""

from dataclasses import dataclass

from corpusmill.config import Settings, endpoint_in, flatten
from corpusmill.errors import InputError
from corpusmill.pipeline import teleport_query
from corpusmill.pipeline.change import work_out_change
from corpusmill.pipeline.dag import select
from corpusmill.pipeline.wishes import Wishes
from corpusmill.sources.ledger import Change
from corpusmill.sources.listing import list_sources
from corpusmill.stages.stage import Stage
from corpusmill.store.records import Json
from corpusmill.store.snapshot import MARKER, Snapshot, latest_snapshot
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


def resolve(wishes: Wishes) -> Request:
    changes = {key: value for given in wishes.settings for key, value in flatten(given).items()}
    storage = Storage(wishes.root, endpoint_in(changes))
    previous = latest_snapshot(storage)
    settings = (Settings.stored(previous.settings) if previous else Settings()).changed(changes)
    if storage.is_local:  # a remote root is written where it was found, whatever it remembers
        storage = Storage(wishes.root, settings.storage.endpoint)
    if previous is None and wishes.refresh:
        raise InputError(
            f"nothing is published in {storage.location}, so there is nothing to refresh. "
            f"Start with: corpusmill build INPUT --out {storage.location}"
        )
    if previous is None:
        _require_unused(storage)
    stages = select(wishes.stages or (previous.wanted if previous and wishes.refresh else None))
    if any(teleport_query.of(stage, settings) for stage in stages):
        stages = select([teleport_query.INDEX_STAGE, *(stage.name for stage in stages)])
    known = previous.sources if previous else {"inputs": {}, "links": []}
    sources = _sources(wishes, known)

    # A root that has been refreshed holds more than its files do, so a build must carry that on.
    last = previous.manifest("ingest") if previous else None
    has_history = last is not None and last.output.stats["generation"] > 0
    base = (
        last if wishes.refresh or (has_history and not (wishes.replace and wishes.inputs)) else None
    )
    given = {*wishes.inputs, *wishes.links}
    optional = {*sources["inputs"], *sources["links"]} - given if base else set()
    inputs, reach = sources["inputs"], (settings.input, storage.endpoint, optional)
    listing = list_sources(list(inputs), sources["links"], inputs, storage.location, *reach)
    # A list of ids that lies among the inputs is no document, on later nights either.
    id_lists = {*known.get("id_lists", ()), wishes.delete, settings.pagerank.teleport}
    if found := [file.location for file in listing.files if file.location in id_lists]:
        sources["id_lists"] = found
    files = [file for file in listing.files if file.location not in id_lists]
    change, notes = work_out_change(storage, base, files, settings, wishes)
    may_shrink = wishes.replace or wishes.allow_shrink
    return Request(
        storage, previous, sources, change, settings, stages, may_shrink, listing.notes + notes
    )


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
