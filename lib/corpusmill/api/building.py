"""Building and refreshing a root."""

from collections.abc import Iterable, Mapping
from typing import Any

from corpusmill.api.arguments import Location, locations
from corpusmill.config import read_config
from corpusmill.errors import InputError
from corpusmill.pipeline.wishes import Wishes
from corpusmill.store.locations import absolute


def build(
    inputs: Location | Iterable[Location] = (),
    out: Location | None = None,
    *,
    links: Location | Iterable[Location] = (),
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

    Inputs, links, format and settings that are not given are those that the root remembers.
    `settings` are nested or by dotted key, and override the TOML file `config`. A SparkSession
    given as `spark` is neither reconfigured nor stopped. Progress goes to the `corpusmill` logger.
    `allow_shrink` lifts `refresh.max_shrink` for this run alone. `replace` mends what is damaged,
    and with `inputs` it starts over from them. `block` and `unblock` are files with an id, a URL,
    `host:NAME` or `prefix:URL` on each line.
    """
    if out is None:
        raise InputError("no root to build: give `out`")
    wishes = _wishes(out, inputs, links, format, config, settings, stages) | _lists(block, unblock)
    return _run(wishes | {"replace": replace, "allow_shrink": allow_shrink}, dry_run, spark)


def refresh(
    root: Location,
    inputs: Location | Iterable[Location] = (),
    *,
    links: Location | Iterable[Location] = (),
    delete: Location | None = None,
    block: Location | None = None,
    unblock: Location | None = None,
    prune: bool = False,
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

    `delete` is a file of ids. With `prune`, the documents of files that are gone go too. The other
    arguments are as for `build`.
    """
    wishes = _wishes(root, inputs, links, format, config, settings, stages) | _lists(block, unblock)
    removing = {"delete": delete and absolute(delete), "prune": prune, "compact": compact}
    return _run(wishes | removing | {"refresh": True, "allow_shrink": allow_shrink}, dry_run, spark)


def _wishes(
    root: Location,
    inputs: Location | Iterable[Location],
    links: Location | Iterable[Location],
    format: str | None,
    config: Location | None,
    settings: Mapping[str, Any] | None,
    stages: str | Iterable[str] | None,
) -> dict[str, Any]:
    return {
        "root": absolute(root),
        "inputs": locations(inputs),
        "links": locations(links),
        "format": format,
        "settings": [read_config(config, settings), settings or {}],
        "stages": stages.split(",") if isinstance(stages, str) else list(stages or ()),
    }


def _lists(block: Location | None, unblock: Location | None) -> dict[str, Any]:
    return {"block": block and absolute(block), "unblock": unblock and absolute(unblock)}


def _run(wishes: dict[str, Any], dry_run: bool, spark: Any) -> dict[str, Any]:
    from corpusmill.pipeline import preview, request, run  # asking must not pay for these imports

    resolved = request.resolve(Wishes(**wishes, dry_run=dry_run))
    return preview.preview(resolved) if dry_run else run.build(resolved, spark)


def check_inputs(
    inputs: list[str], out: str, format: str | None, settings: Mapping[str, Any]
) -> None:
    """Refuse what a first build would refuse before Spark starts."""
    from corpusmill.pipeline import plan, request

    wishes = _wishes(out, inputs, (), format, None, settings, "ingest")
    plan.checked_plan(request.resolve(Wishes(**wishes, replace=True)))
