"""A recipe is everything that a stage's result depends on. An equal recipe needs no run."""

from importlib.metadata import version

from corpusmill.config import Settings
from corpusmill.pipeline.dag import WRITER_OF
from corpusmill.sources.ledger import Change
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Manifest, content_fingerprint
from corpusmill.store.records import Json
from corpusmill.store.table import DataFile


def method_of(stage: Stage, settings: Settings) -> Json:
    """The recipe without the inputs."""
    own = {
        key: value
        for key, value in settings.flat().items()
        if key.split(".")[0] in stage.settings and key not in stage.ignores
    }
    libraries = {name: version(name) for name in stage.libraries}
    method = {"version": stage.version, "settings": own, "libraries": libraries}
    return method | stage.also_depends_on(settings)


def input_files(stage: Stage, built: dict[str, Manifest]) -> dict[str, list[DataFile]]:
    return {
        table.name: [f for f in built[WRITER_OF[table.name]].output.files if f.table == table.name]
        for table in stage.reads
    }


def inputs_of(stage: Stage, built: dict[str, Manifest], change: Change) -> Json:
    """Tables count by content: a stage that reran to the same bytes makes nothing else stale."""
    if not stage.reads:
        return change.as_recipe()
    return {name: content_fingerprint(files) for name, files in input_files(stage, built).items()}


def differences(old: Json, new: Json) -> list[str]:
    """Why a build with the old recipe does not serve for the new one."""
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
