"""What a build or a refresh is asked to do, checked against what the root remembers."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from corpusmill.io.outputs import failures_of_writing
from corpusmill.pipeline import dag, repair
from corpusmill.pipeline.build_input import BuildInput
from corpusmill.pipeline.catalog import require_plugins
from corpusmill.pipeline.new_root import require_place_for_root
from corpusmill.pipeline.options import BuildOptions
from corpusmill.pipeline.settings import Settings, require_known
from corpusmill.pipeline.stage import Stage
from corpusmill.store.damage import set_aside
from corpusmill.store.inventory import Inventory
from corpusmill.store.layout import SNAPSHOT
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.snapshot import Snapshot, latest_snapshot
from corpusmill.store.storage import Storage, storage_at

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class OpenedRoot:
    """A root as a build finds it, before its input is listed."""

    storage: Storage
    previous: Snapshot | None
    settings: Settings
    inventory: Inventory
    damaged: list[str] = field(default_factory=list)
    """Stored files that must not be used."""


@dataclass(frozen=True, kw_only=True)
class ResolvedBuild:
    """A build whose root, settings, stages and input are settled, and that can be planned."""

    storage: Storage
    previous: Snapshot | None
    settings: Settings
    remembered: Json
    """The settings that the root will have."""
    input: BuildInput
    stages: list[Stage]
    inventory: Inventory
    """The files of `previous` that have been found, so that a run looks for each only once."""
    damaged_snapshots: list[str] = field(default_factory=list)
    """These are set aside once a later one is published."""
    restores: int | None = None
    """For a rollback, the snapshot that `previous` repeats."""


def resolve(
    options: BuildOptions,
    open_input: Callable[[OpenedRoot, BuildOptions], BuildInput],
    migrate: Callable[[Storage], None] = lambda _: None,
    is_new: bool = False,
) -> ResolvedBuild:
    """Open the root, settle its settings and stages, and list its input.

    Unless it is for a dry run, this migrates an older root and sets damaged files aside. `is_new`
    says that `makes_new_root` has just found the folder empty.
    """
    changes = options.changes
    with failures_of_writing(options.root):
        storage = options.storage
        previous, damaged = _previous_snapshot(storage, options, migrate)
        remembered = Settings(previous.settings if previous else {}).changed(changes)
        settings = remembered.reaching(storage)
        storage = storage_at(options.root, settings[StorageSettings].endpoint)
        if previous is None and not is_new:
            require_place_for_root(options)
        stages = _stages_to_run(options, previous, settings, damaged)
        if previous and options.replace:
            previous = repair.without_lost_manifests(previous)
        inventory = Inventory(storage)
        given = open_input(OpenedRoot(storage, previous, settings, inventory, damaged), options)
        set_aside(storage, (name for name in damaged if not SNAPSHOT.fullmatch(name)))
    for note in settings.notes_on(changes):
        log.warning("%s", note)
    sections = [section for stage in stages for section in stage.settings]
    return ResolvedBuild(
        storage=storage,
        previous=previous,
        settings=settings,
        remembered=remembered.flat() | remembered.flat(sections),
        input=given,
        stages=stages,
        inventory=Inventory(storage) if damaged else inventory,
        damaged_snapshots=list(filter(SNAPSHOT.fullmatch, damaged)),
    )


def resolve_rollback(
    restored: Snapshot, changes: Json, open_input: Callable[[OpenedRoot], BuildInput]
) -> ResolvedBuild:
    """Bring the snapshot that a rollback restores up to date, without reading any input."""
    require_plugins(restored)
    storage, remembered = restored.storage, Settings(restored.settings)
    settings = remembered.changed(changes).reaching(storage)
    previous = replace(restored, number=restored.number - 1)
    inventory = Inventory(storage)
    return ResolvedBuild(
        storage=storage,
        previous=previous,
        settings=settings,
        remembered=remembered.flat(),
        input=open_input(OpenedRoot(storage, previous, settings, inventory)),
        stages=dag.select(restored.wanted, settings),
        inventory=inventory,
        restores=restored.restores,
    )


def _previous_snapshot(
    storage: Storage, options: BuildOptions, migrate: Callable[[Storage], None]
) -> tuple[Snapshot | None, list[str]]:
    """The snapshot to go on from, and the damaged files if the build is to look for them."""
    if not options.starts_over and (latest := repair.latest_if_readable(storage)):
        require_plugins(latest)  # or its stages and settings would pass for slips
    require_known(options.changes)  # a slip in the arguments must not migrate a root
    dag.named(options.stages)
    damaged = repair.find_damage(storage) if options.replace and not options.dry_run else []
    if not options.dry_run:
        migrate(storage)
    if any(map(SNAPSHOT.fullmatch, damaged)):
        previous: Snapshot | None = repair.stand_in_for_latest(storage, options.starts_over)
    else:
        previous = latest_snapshot(storage)
    if previous and options.starts_over:
        previous = repair.restricted_to(previous, dag.stages().keys())
    return previous, damaged


def _stages_to_run(
    options: BuildOptions, previous: Snapshot | None, settings: Settings, damaged: list[str]
) -> list[Stage]:
    by_default = previous.wanted if previous and options.keeps_stages else None
    names = dag.named(options.stages or by_default)
    if previous and options.replace:
        names.update(repair.stages_to_mend(previous, damaged))
    return dag.select(names, settings)
