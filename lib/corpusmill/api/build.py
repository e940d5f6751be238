"""Building and refreshing a root."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

from corpusmill.api.arguments import Input, Location, locations_and_frames
from corpusmill.api.root import storage_of
from corpusmill.errors import InputError, MissingPlugin
from corpusmill.io.locations import absolute
from corpusmill.pipeline.options import BuildOptions
from corpusmill.pipeline.settings import read_config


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
    spark: Any = None,
) -> dict[str, Any]:
    """Bring the root `out` up to date with its inputs, and publish a snapshot if anything changed.

    `inputs` and `links` are paths, Spark or pandas DataFrames, or Arrow tables. A DataFrame takes
    the place of the one that the root was built from.

    Inputs, links, format and settings that are not given are those that the root remembers.
    `settings` are nested or by dotted key, and override the TOML file `config`. A SparkSession
    given as `spark` is neither reconfigured nor stopped, and `spark=False` runs the tasks in this
    process, without Java. Progress goes to the `corpusmill` logger.

    `allow_shrink` lifts `refresh.max_shrink` for this run alone. `replace` mends what is damaged,
    and with `inputs` it starts over from them. `block` and `unblock` are files with an id, a URL,
    `host:NAME` or `prefix:URL` on each line.
    """
    if out is None:
        raise InputError("no root to build: give `out`")
    options = BuildOptions(
        root=absolute(out),
        **_sources(inputs, links),
        format=format,
        settings=[read_config(config, settings), settings or {}],
        stages=_names(stages),
        replace=replace,
        block=_optional(block),
        unblock=_optional(unblock),
        allow_shrink=allow_shrink,
        dry_run=dry_run,
    )
    return _run(options, spark)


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
    spark: Any = None,
) -> dict[str, Any]:
    """Add inputs to a root, read again those that have changed, and update the stages it has.

    `delete` is a file of ids. With `prune`, the documents of files that are gone go too. With
    `reread`, unchanged files are read again as well. A DataFrame adds to those that the root has.
    The other arguments are as for `build`.
    """
    options = BuildOptions(
        root=absolute(root),
        **_sources(inputs, links),
        format=format,
        settings=[read_config(config, settings), settings or {}],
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
    return _run(options, spark)


def _sources(inputs: Input, links: Input) -> dict[str, Any]:
    documents, frames = locations_and_frames(inputs)
    edges, link_frames = locations_and_frames(links, "links-")
    return {"inputs": documents, "links": edges, "frames": frames | link_frames}


def _names(stages: str | Iterable[str] | None) -> list[str]:
    return stages.split(",") if isinstance(stages, str) else list(stages or ())


def _optional(location: Location | None) -> str | None:
    return absolute(location) if location else None


def _run(options: BuildOptions, spark: Any) -> dict[str, Any]:
    # A query must not pay for these imports.
    from corpusmill.ingest.open_input import open_input
    from corpusmill.ingest.takedown.update import blocks_for
    from corpusmill.migration import migrate_if_root
    from corpusmill.pipeline.build import run_build
    from corpusmill.pipeline.dry_run import dry_run
    from corpusmill.pipeline.resolve import resolve

    with ExitStack() as cleanup:
        try:
            resolved = resolve(options, partial(open_input, cleanup=cleanup), migrate_if_root)
        except MissingPlugin:
            blocks_for(options, storage_of(options.root, options.changes))  # a takedown cannot wait
            raise
        return dry_run(resolved) if options.dry_run else run_build(resolved, spark)
