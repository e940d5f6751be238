"""Listing the input of a build: the files that are named now, and those that the root remembers."""

from collections.abc import Collection
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache, partial

from corpusmill.corpus.tables import TOMBSTONES
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.ingest.build_input import IngestInput
from corpusmill.ingest.detect_changes import detect_change, without_reading
from corpusmill.ingest.files.listing import KnownFormats, Listing, every_file, list_sources
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.frames import location_in_refresh, stage_frame, staging_folder
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.source_manifest import read_formats
from corpusmill.ingest.takedown.update import blocks_for
from corpusmill.pipeline.options import FRAME, BuildOptions
from corpusmill.pipeline.repair import last_resorts
from corpusmill.pipeline.resolve import OpenedRoot
from corpusmill.pipeline.settings import Settings
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table_set import Tables


def open_input(
    root: OpenedRoot, options: BuildOptions, cleanup: ExitStack | None = None
) -> IngestInput:
    """List the input and compare it with the root. Except in a dry run, commit the blocks.

    DataFrames are staged until `cleanup` closes.
    """
    previous = root.previous
    last = previous.manifest("ingest") if previous and "ingest" in previous.stages else None
    # A root may hold more than its files do, so every run carries on from the last.
    base = None if options.starts_over else last
    if previous and base is None and not options.starts_over:
        raise CorpusmillError(
            f"{previous.storage.location} has lost the manifest of its documents, which cannot be "
            f"made again. {last_resorts(previous.storage)}"
        )
    frames: dict[SourceFile, list[SourceFile]] = {}
    if options.frames:
        assert cleanup is not None
        options, frames = _with_staged_frames(root, options, base, cleanup)
    sources, listing = _listed(options, previous, root.settings, is_first=base is None)
    listing = replace(listing, files=[*listing.files, *frames])
    remembered = {at for at in (*sources["inputs"], *sources["links"]) if at.startswith(FRAME)}
    change, notes = detect_change(root, base, listing, options, remembered)
    staged = {file.location: parts for file, parts in frames.items()}
    change = replace(change, blocklist=blocks_for(options, root.storage), staged=staged)
    if options.starts_over and last and any(f.table == TOMBSTONES.name for f in last.output.files):
        notes.append("starting over, which forgets the ids that were deleted from this root")
    if options.replace and options.dry_run:
        notes.append("a dry run does not look for damaged files; `corpusmill verify` does")
    may_shrink = options.allow_shrink or options.starts_over or options.replaces_links
    may_shrink = may_shrink or not listing.set_apart.isdisjoint(change.withdrawn)
    return IngestInput(root, last, change, sources, may_shrink, listing.notes + notes)


def _with_staged_frames(
    root: OpenedRoot, options: BuildOptions, base: Manifest | None, cleanup: ExitStack
) -> tuple[BuildOptions, dict[SourceFile, list[SourceFile]]]:
    """The options with the locations that frames have in the root, and each frame's parts."""
    if not options.refresh:
        _sources(options, _known_sources(root.previous))  # refuse before the work of staging
    folder = staging_folder(root.storage, options.dry_run, cleanup)
    frames, locations = {}, {}
    for given, frame in options.frames.items():
        staged, is_links = stage_frame(frame, folder), given in options.links
        locations[given] = given
        if base and options.refresh:
            tables = Tables(root.storage, tuple(base.output.files))
            generation = base.output.stats["generation"] + 1
            locations[given] = location_in_refresh(staged, is_links, tables, generation)
        file = staged.file(locations[given], is_links)
        frames[file] = staged.files_to_open(file)
    inputs = [locations.get(given, given) for given in options.inputs]
    links = [locations.get(given, given) for given in options.links]
    return replace(options, inputs=inputs, links=links), frames


def _known_sources(previous: Snapshot | None) -> Json:
    return previous.sources if previous else {"inputs": {}, "links": []}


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
    known = _known_sources(previous)
    sources = _sources(options, known)
    inputs = {at: format for at, format in sources["inputs"].items() if not at.startswith(FRAME)}
    links = [at for at in sources["links"] if not at.startswith(FRAME)]
    optional = set() if is_first else {*inputs, *links} - {*options.inputs, *options.links}
    endpoint = settings[StorageSettings].endpoint
    is_named_as_before = len({*known["inputs"].values(), *inputs.values()}) == 1
    trusted = previous if is_named_as_before and not is_first and not options.reread else None
    known_formats = cache(partial(_known_formats, trusted))
    listing = list_sources(
        list(inputs), links, inputs, settings[InputSettings], endpoint, optional, known_formats
    )
    # A list of ids that lies among the inputs is no document, on later nights either.
    id_lists = {*known.get("id_lists", ()), options.delete, options.block, options.unblock}
    if found := [file.location for file in listing.files if file.location in id_lists]:
        sources["id_lists"] = found
    set_apart = _never_input(settings, listing, inputs)
    unwanted = id_lists | set_apart
    files = [file for file in listing.files if file.location not in unwanted]
    return sources, replace(listing, files=files, set_apart=set_apart)


def _known_formats(previous: Snapshot | None) -> KnownFormats:
    with suppress(CorpusmillError):  # `detect_change` tells of damage
        if previous:
            return read_formats(previous.tables("ingest"))
    return {}


def _never_input(settings: Settings, listing: Listing, inputs: Collection[str]) -> set[str]:
    """The listed files that a setting claims, such as test items. An input itself stays one."""
    claimed = set[str]()
    for location in settings.never_input():
        with suppress(InputError):  # the stage that needs it will tell
            claimed |= {
                f.location for f in every_file(location, settings[StorageSettings].endpoint)
            }
    listed = {file.location for file in listing.files}
    return set() if listed <= claimed else (listed & claimed) - set(inputs)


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
