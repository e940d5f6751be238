"""Listing the input of a build: the files that are named now, and those that the root remembers."""

from dataclasses import replace

from corpusmill.corpus.tables import TOMBSTONES
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.ingest.build_input import IngestInput
from corpusmill.ingest.detect_changes import detect_change, without_reading
from corpusmill.ingest.files.listing import Listing, list_sources
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.takedown.update import blocks_for
from corpusmill.pipeline.options import BuildOptions
from corpusmill.pipeline.repair import last_resorts
from corpusmill.pipeline.resolve import OpenedRoot
from corpusmill.pipeline.settings import Settings
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.snapshot import Snapshot


def open_input(root: OpenedRoot, options: BuildOptions) -> IngestInput:
    """List the input and compare it with the root. Except in a dry run, commit the blocks."""
    previous = root.previous
    last = previous.manifest("ingest") if previous and "ingest" in previous.stages else None
    # A root may hold more than its files do, so every run carries on from the last.
    base = None if options.starts_over else last
    if previous and base is None and not options.starts_over:
        raise CorpusmillError(
            f"{previous.storage.location} has lost the manifest of its documents, which cannot be "
            f"made again. {last_resorts(previous.storage)}"
        )
    sources, listing = _listed(options, previous, root.settings, is_first=base is None)
    change, notes = detect_change(
        root.storage, base, listing.files, root.settings, options, root.damaged
    )
    change = replace(change, blocklist=blocks_for(options, root.storage))
    if options.starts_over and last and any(f.table == TOMBSTONES.name for f in last.output.files):
        notes.append("starting over, which forgets the ids that were deleted from this root")
    if options.replace and options.dry_run:
        notes.append("a dry run does not look for damaged files; `corpusmill verify` does")
    may_shrink = options.allow_shrink or options.starts_over or options.replaces_links
    return IngestInput(root, last, change, sources, may_shrink, listing.notes + notes)


def input_under(blocklist: Blocklist, root: OpenedRoot) -> IngestInput:
    """The input of a rollback: what the restored snapshot holds, under today's blocks."""
    assert root.previous is not None
    last = root.previous.manifest("ingest")
    change = replace(without_reading(root.storage, last, root.settings), blocklist=blocklist)
    return IngestInput(root, last, change, root.previous.sources, may_shrink=True, notes=[])


def _listed(
    options: BuildOptions, previous: Snapshot | None, settings: Settings, is_first: bool
) -> tuple[Json, Listing]:
    """The sources that the root will remember, and the files that they have today."""
    known = previous.sources if previous else {"inputs": {}, "links": []}
    sources = _sources(options, known)
    inputs, links = sources["inputs"], sources["links"]
    optional = set() if is_first else {*inputs, *links} - {*options.inputs, *options.links}
    endpoint = settings[StorageSettings].endpoint
    listing = list_sources(list(inputs), links, inputs, settings[InputSettings], endpoint, optional)
    # A list of ids that lies among the inputs is no document, on later nights either.
    id_lists = {*known.get("id_lists", ()), *settings.never_input()}
    id_lists |= {options.delete, options.block, options.unblock}
    if found := [file.location for file in listing.files if file.location in id_lists]:
        sources["id_lists"] = found
    files = [file for file in listing.files if file.location not in id_lists]
    return sources, replace(listing, files=files)


def _sources(options: BuildOptions, known: Json) -> Json:
    inputs = {
        location: options.format or known["inputs"].get(location) for location in options.inputs
    }
    if options.refresh:
        return {
            "inputs": known["inputs"] | inputs,
            "links": sorted({*known["links"], *options.links}),
        }
    for key, given in (("inputs", options.inputs), ("links", options.links)):
        if given and known[key] and set(given) != set(known[key]) and not options.replace:
            raise InputError(
                f"{options.root} was built from other {key}: {', '.join(list(known[key])[:5])}. "
                "Add to them with `corpusmill refresh`, replace them with `corpusmill build "
                "--replace`, or choose another --out."
            )
    remembered = {
        location: options.format or format for location, format in known["inputs"].items()
    }
    sources = {"inputs": inputs or remembered, "links": options.links or known["links"]}
    if not sources["inputs"] and not sources["links"]:
        raise InputError(
            f"no input: name files, folders or patterns to build {options.root} from, "
            "or give --links"
        )
    return sources
