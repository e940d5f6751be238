"""The arguments of a build or a refresh."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from corpusmill.pipeline.settings import endpoint_in, merged
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage, storage_at

FRAME = "dataframe:"
"""How the location of a DataFrame starts."""


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    """What the caller has asked for. Whatever is not given is taken from the root."""

    root: str
    inputs: list[str]
    links: list[str] = field(default_factory=list)
    frames: Mapping[str, Any] = field(default_factory=dict)
    """The DataFrames among `inputs` and `links`, by their locations there."""
    format: str | None = None
    settings: Sequence[Mapping[str, Any]]
    """Layers of settings, each of which overrides those before it."""
    stages: list[str]
    refresh: bool = False
    replace: bool = False
    delete: str | None = None
    block: str | None = None
    unblock: str | None = None
    prune: bool = False
    reread: bool = False
    compact: bool = False
    allow_shrink: bool = False
    dry_run: bool = False

    @property
    def changes(self) -> Json:
        """The settings that are given, by dotted key."""
        return merged(self.settings)

    @property
    def storage(self) -> Storage:
        """The root, as it is reached before its own settings are read."""
        return storage_at(self.root, endpoint_in(self.changes))

    @property
    def starts_over(self) -> bool:
        """Whether the root is to forget what it has read and deleted."""
        return self.replace and bool(self.inputs)

    @property
    def keeps_stages(self) -> bool:
        """Whether the stages are by default those that the root has, as when it is only mended."""
        return self.refresh or (self.replace and not self.inputs and not self.links)

    @property
    def replaces_links(self) -> bool:
        return self.replace and bool(self.links)
