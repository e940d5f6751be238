"""A cache key is everything that a stage's result depends on. An equal key needs no run.

It names no module, so moving code leaves a root current.
"""

from importlib.metadata import version

from corpusmill.pipeline.dag import lineage, writers
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Manifest, content_fingerprint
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
    return config | stage.also_depends_on(stage.own(settings))


def input_files(stage: Stage, built: dict[str, Manifest]) -> dict[str, list[DataFile]]:
    """The files of each table that the stage reads."""
    return {
        table.name: [f for f in built[writers()[table.name]].output.files if f.table == table.name]
        for table in stage.reads
    }


def input_fingerprints(stage: Stage, settings: Settings, built: dict[str, Manifest]) -> Json:
    """Tables count by content: a stage that reran to the same bytes makes nothing else stale."""
    inputs = {name: content_fingerprint(files) for name, files in input_files(stage, built).items()}
    for queried in stage.dependencies(settings):
        keys = {name: built[name].cache_key for name in lineage(queried.stage)}
        inputs[queried.name] = fingerprint(keys)
    return inputs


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
            changed = [name for name in value if before.get(name) != value[name]]
            reasons.append(f"{', '.join(changed)} changed")
        else:
            reasons.append(f"its {key.replace('_', ' ')} changed")
    return reasons
