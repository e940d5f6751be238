"""Building and refreshing a root."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

from corpusmill.api.arguments import Input, Location, locations_and_frames
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import started_early
from corpusmill.errors import InputError, MissingPlugin
from corpusmill.io.locations import absolute
from corpusmill.pipeline.new_root import makes_new_root
from corpusmill.pipeline.options import BuildOptions
from corpusmill.pipeline.run_record import Run, recorded
from corpusmill.pipeline.settings import read_config, section_in


def build(
    inputs: Input = (),
    out: Location | None = None,
    *,
    links: Input = (),
    block: Location | None = None,
    unblock: Location | None = None,
    format: str | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    stages: str | Iterable[str] | None = None,
    replace: bool = False,
    allow_shrink: bool = False,
    dry_run: bool = False,
    run_id: str | None = None,
    metrics: Location | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Bring the root `out` up to date with its inputs, and publish a snapshot if anything changed.

    `inputs` and `links` are paths, Spark or pandas DataFrames, or Arrow tables. A DataFrame takes
    the place of the one that the root was built from.

    Inputs, links, format and settings that are not given are those that the root remembers.
    `settings` are nested or by dotted key, and override the TOML file `config`. A SparkSession
    given as `spark`, classic or of Spark Connect, is neither reconfigured nor stopped. `spark` may
    also be the URL of a Connect server, or False to run the tasks in this process, without Java.
    Progress goes to the `corpusmill` logger.

    `allow_shrink` lifts `refresh.max_shrink` for this run alone. `replace` mends what is damaged,
    and with `inputs` it starts over from them. `block` and `unblock` are files with an id, a URL,
    `host:NAME` or `prefix:URL` on each line.

    Every run but a dry one leaves a record, which `check_run` finds by the name given as `run_id`.
    `metrics` is a file that gets the same in Prometheus' text format.
    """
    if out is None:
        raise InputError("no root to build: give `out`")
    with _recorded(out, config, settings, run_id, metrics, dry_run) as run:
        options = BuildOptions(
            root=run.root,
            **_sources(inputs, links),
            format=format,
            settings=run.settings,
            stages=_names(stages),
            replace=replace,
            block=_optional(block),
            unblock=_optional(unblock),
            allow_shrink=allow_shrink,
            dry_run=dry_run,
        )
        return _run(options, spark, run)


def refresh(
    root: Location,
    inputs: Input = (),
    *,
    links: Input = (),
    delete: Location | None = None,
    block: Location | None = None,
    unblock: Location | None = None,
    prune: bool = False,
    reread: bool = False,
    compact: bool = False,
    allow_shrink: bool = False,
    format: str | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    stages: str | Iterable[str] | None = None,
    dry_run: bool = False,
    run_id: str | None = None,
    metrics: Location | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Add inputs to a root, read again those that have changed, and update the stages it has.

    `delete` is a file of ids. With `prune`, the documents of files that are gone go too. With
    `reread`, unchanged files are read again as well. A DataFrame adds to those that the root has.
    The other arguments are as for `build`.
    """
    with _recorded(root, config, settings, run_id, metrics, dry_run) as run:
        options = BuildOptions(
            root=run.root,
            **_sources(inputs, links),
            format=format,
            settings=run.settings,
            stages=_names(stages),
            refresh=True,
            delete=_optional(delete),
            block=_optional(block),
            unblock=_optional(unblock),
            prune=prune,
            reread=reread,
            compact=compact,
            allow_shrink=allow_shrink,
            dry_run=dry_run,
        )
        return _run(options, spark, run)


@contextmanager
def _recorded(
    root: Location,
    config: Location | None,
    settings: Mapping[str, Any] | None,
    run_id: str | None,
    metrics: Location | None,
    dry_run: bool,
) -> Iterator[Run]:
    """Record how a run ends. The config file is read inside, so a fault in it is recorded too."""
    run = Run(absolute(root), [settings or {}], _run_id(run_id), _optional(metrics))
    with nullcontext() if dry_run else recorded(run):
        run.settings.insert(0, read_config(config, settings))
        yield run


def _run_id(given: str | None) -> str | None:
    """An empty name is most likely a variable that was not set, and all runs would share it."""
    if given is not None and not (isinstance(given, str) and given):
        raise InputError(f"the id of a run must be some text, not {given!r}")
    return given


def _sources(inputs: Input, links: Input) -> dict[str, Any]:
    documents, frames = locations_and_frames(inputs)
    edges, link_frames = locations_and_frames(links, "links-")
    return {"inputs": documents, "links": edges, "frames": frames | link_frames}


def _names(stages: str | Iterable[str] | None) -> list[str]:
    return stages.split(",") if isinstance(stages, str) else list(stages or ())


def _optional(location: Location | None) -> str | None:
    return absolute(location) if location else None


def _run(options: BuildOptions, spark: Any, run: Run) -> dict[str, Any]:
    with ExitStack() as cleanup:
        is_new = makes_new_root(options)
        if is_new:
            settings = section_in(options.changes, SparkSettings)
            spark = cleanup.enter_context(started_early(settings, spark))
        # These imports come late, so that Java starts during them.
        from corpusmill.ingest.open_input import open_input
        from corpusmill.ingest.takedown.update import blocks_for
        from corpusmill.migration import migrate_if_root
        from corpusmill.pipeline.build import run_build
        from corpusmill.pipeline.dry_run import dry_run
        from corpusmill.pipeline.resolve import resolve

        try:
            resolved = resolve(
                options, partial(open_input, cleanup=cleanup), migrate_if_root, is_new
            )
        except MissingPlugin:
            blocks_for(options, options.storage)  # a takedown cannot wait
            raise
        return dry_run(resolved) if options.dry_run else run_build(resolved, spark, run)
