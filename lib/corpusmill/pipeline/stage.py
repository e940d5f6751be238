"""What a stage is. The order of stages follows from the tables that they read and write."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.fusion import SegmentWork
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.views import View
from corpusmill.setting import Section
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import Table, require_plain_name

if TYPE_CHECKING:
    from corpusmill.pipeline.resolve import ResolvedBuild


class Invariant(NamedTuple):
    """Two numbers that `verify` expects to be equal."""

    what: str
    first: float
    second: float


@dataclass(frozen=True)
class Dependency:
    """An earlier stage that is opened as a query would open it, through `context.snapshot`."""

    name: str
    """How the cache key and messages call it."""
    stage: str
    refusal: str
    """The error if the input gives that stage nothing to build."""


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One step of a build. It runs again when its version, settings or input tables change."""

    name: str
    version: int
    """Raise it whenever the same input and settings would give another result."""
    reads: tuple[Table, ...]
    writes: tuple[Table, ...]
    run: Callable[[StageContext, Settings], Output]
    runs: Literal["by default", "with all", "when named"] = "with all"
    """Whether a build includes it unasked, with `--stages all`, or only by its name."""
    switch: Callable[[Settings], object] | None = None
    """Where given, this decides in place of `runs`. While it is true every build runs the stage,
    and otherwise the stage's tables are empty."""
    unfiltered: bool = False
    """Whether it also sees what filters hide."""
    needs: tuple[Literal["documents", "links"], ...] = ()
    """Without these in the input it is skipped, as are the stages that read from it."""
    views: tuple[View, ...] = ()
    """What SQL shows of its tables."""
    shown_stats: tuple[str, ...] = ()
    """Those of its statistics that the result of a build repeats."""

    settings: tuple[type[Section], ...] = ()
    """The sections that shape its result."""
    ignores: tuple[str, ...] = ()
    """Settings within those sections that do not."""
    also_sees: tuple[type[Section], ...] = ()
    """Sections that it may read, although they are not in its cache key."""
    validate: Callable[[Settings, set[str]], None] = lambda settings, stages: None
    """A check that raises an `InputError` before any work, as for a missing package. It gets the
    names of all stages that the root is to have."""
    libraries: tuple[str, ...] = ()
    """The packages whose versions shape its result."""
    also_depends_on: Callable[[Settings], Json] = lambda _: {}
    """Anything else that shapes it, such as the content of a file that a setting names."""
    reads_stats: tuple[tuple[str, str], ...] = ()
    """Statistics of earlier stages that shape it, as stage and name. They count if true."""
    queries: Callable[[Settings], Iterable[Dependency]] = lambda _: ()
    """The stages that it asks, where that depends on its settings."""

    checks: Callable[[Snapshot], Iterable[Invariant]] = lambda _: ()
    """What `verify` holds its tables to."""
    exact: bool = True
    """Whether two runs give the same tables, so that `verify --rebuild` can compare them."""
    l1_tolerances: Callable[[Settings], Mapping[str, float]] = lambda _: {}
    """For columns that a rebuild gives only nearly, the most that they may differ in all."""

    segment_work: Callable[[Settings, Json], SegmentWork] | None = None
    """If `run` only maps segments, this gives that work for the settings and the `stage_config`.
    The stage can then be fused: the task that writes a segment goes on to it."""
    shares_slots: bool = False
    """Whether it may run beside other stages, in a thread. Its tasks must keep to their budget."""

    incremental: bool = False
    """Whether a refresh writes only the tables of new segments. A dry run counts on that."""
    sample_settings: Mapping[str, Any] = field(default_factory=dict)
    """Settings for the sample that a dry run builds, such as fewer iterations."""
    estimate: "Callable[[ResolvedBuild], Json] | None" = None
    """What a dry run reports, for a stage that is too slow to try on a sample."""
    previewed: bool = False
    """Whether a dry run tries it on the documents, and shows its `shown_stats`."""

    def __post_init__(self) -> None:
        require_plain_name("stage", self.name)

    def visible_settings(self, settings: Settings) -> Settings:
        """The part of the settings that its functions get."""
        return settings.only((*self.settings, *self.also_sees))

    def shown(self, output: Output) -> Json:
        return {key: output.stats[key] for key in self.shown_stats if key in output.stats}

    def is_off(self, settings: Settings) -> bool:
        return self.switch is not None and not self.switch(self.visible_settings(settings))

    def dependencies(self, settings: Settings) -> list[Dependency]:
        return list(self.queries(self.visible_settings(settings)))
