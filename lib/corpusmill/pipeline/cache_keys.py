"""A cache key is everything that a stage's result depends on. An equal key needs no run.

It names no module, so moving code leaves a root current.
"""

from importlib.metadata import version

from corpusmill.pipeline.dag import inputs, lineage, writers
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.file_list import FileList
from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.table import DataFile


def stage_config_of(stage: Stage, settings: Settings) -> Json:
    """The cache key without the inputs."""
    values = settings.flat(stage.settings)
    config = {
        "version": stage.version,
        "settings": {key: value for key, value in values.items() if key not in stage.ignores},
        "libraries": {name: version(name) for name in stage.libraries},
    }
    return config | stage.also_depends_on(stage.visible_settings(settings))


def input_files(
    stage: Stage, settings: Settings, built: dict[str, Manifest]
) -> dict[str, tuple[DataFile, ...]]:
    """The files of each table that the stage reads."""
    listings = _input_listings(stage, settings, built)
    return {name: listing.of_table(name) for name, listing in listings.items()}


def _input_listings(
    stage: Stage, settings: Settings, built: dict[str, Manifest]
) -> dict[str, FileList]:
    """The listing of each input table. An empty filter or optional table is no input."""
    found = {}
    for table in inputs(stage, settings):
        listing = built[writers()[table.name]].output.listing
        if not (table.narrows or table.optional) or table.name in listing.totals():
            found[table.name] = listing
    return found


def input_fingerprints(stage: Stage, settings: Settings, built: dict[str, Manifest]) -> Json:
    """The inputs of a cache key. Tables count by content, so equal bytes make nothing stale."""
    listings = _input_listings(stage, settings, built)
    fingerprints = {name: listing.fingerprint(name) for name, listing in listings.items()}
    for earlier, name in stage.reads_stats:
        if value := built[earlier].output.stats.get(name):
            fingerprints[name] = value
    for queried in stage.dependencies(settings):
        keys = {name: built[name].cache_key for name in lineage(queried.stage, settings)}
        fingerprints[queried.name] = fingerprint(keys)
    return fingerprints


def differences(old: Json, new: Json) -> list[str]:
    """Why a build with the old cache key does not serve for the new one."""
    reasons = []
    for key, value in new.items():
        before = old.get(key, {})
        if before == value:
            continue
        if key in ("settings", "libraries"):
            reasons += [
                f"{name} changed from {before.get(name)!r} to {now!r}"
                for name, now in value.items()
                if before.get(name) != now
            ]
        elif key == "inputs":
            changed = [name for name in value | before if before.get(name) != value.get(name)]
            reasons.append(f"{', '.join(changed)} changed")
        else:
            reasons.append(f"its {key.replace('_', ' ')} changed")
    # A key that is not complete yet lacks its inputs.
    dropped = [key for key in old if key not in new and key != "inputs"]
    return reasons + [f"its {key.replace('_', ' ')} changed" for key in dropped]
