"""Numbered snapshots: each names one consistent set of stage builds."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

from corpusmill.errors import ConflictError, InputError
from corpusmill.store.manifest import Manifest
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json, create_record, require_record
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class Snapshot:
    storage: Storage
    number: int
    sources: Json
    """The inputs, link files and format that the root was built from."""
    settings: Json
    stages: dict[str, str]
    """The manifest of each stage."""
    behind: dict[str, dict[str, str]]
    """For a stage that was not brought up to date, the manifests that it was built from."""
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    _loaded: dict[str, Manifest] = field(default_factory=dict, compare=False, repr=False)

    def manifest(self, stage: str, seen_by: str | None = None) -> Manifest:
        """The build of a stage; with `seen_by`, the build that this later stage read."""
        name = self.behind.get(seen_by or stage, {}).get(stage) or self.stages.get(stage)
        if name is None:
            root = self.storage.location
            if not self.sources["inputs"] and stage not in ("graph", "pagerank", "hits"):
                raise InputError(
                    f"{root} has only links. Add text: corpusmill build INPUT --out {root}"
                )
            raise InputError(
                f"the {stage} stage is not built in {root}. "
                f"Run: corpusmill build --out {root} --stages {stage}"
            )
        if name not in self._loaded:
            self._loaded[name] = Manifest.load(self.storage, name)
        return self._loaded[name]

    def tables(self, stage: str, *upstream: str) -> Tables:
        """The tables of a stage, with those of earlier stages as it saw them."""
        manifests = [self.manifest(name, seen_by=stage) for name in (stage, *upstream)]
        return Tables(self.storage, tuple(file for m in manifests for file in m.output.files))

    def section(self, name: str, stage: str, seen_by: str | None = None) -> Json:
        """The settings of one section that a stage was built with."""
        built_with = self.manifest(stage, seen_by).recipe["settings"]
        prefix = f"{name}."
        return {k.removeprefix(prefix): v for k, v in built_with.items() if k.startswith(prefix)}

    def publish(self) -> None:
        keys = ("created", "sources", "settings", "stages", "behind")
        record = {key: getattr(self, key) for key in keys}
        if not create_record(self.storage, _name(self.number), record):
            raise ConflictError(
                f"another writer published snapshot {self.number} of {self.storage.location} "
                "first. Run the command again."
            )


def _name(number: int) -> str:
    return f"snapshots/{number:08d}.json"


def latest_snapshot(storage: Storage) -> Snapshot | None:
    matches = (re.fullmatch(r"(\d{8,})\.json", name) for name in storage.names("snapshots"))
    numbers = [int(match[1]) for match in matches if match]
    if not numbers:
        return None
    return Snapshot(storage, max(numbers), **require_record(storage, _name(max(numbers))))
