"""The options that several commands have."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import corpusmill
from corpusmill.search.settings import PRIORS
from corpusmill.store.records import Json

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

config_file = click.option("--config", metavar="FILE", help="Settings in TOML.")
how_many = click.option(
    "-k", type=click.IntRange(1), default=10, show_default=True, help="How many."
)
input_format = click.option(
    "--format", metavar="NAME", help="By default it follows from each file."
)
which_snapshot = click.option("--snapshot", type=click.IntRange(1), help="By default the latest.")


def stacked(*decorators: Decorator) -> Decorator:
    """Join decorators into one, which acts as if they were written one above the other."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


ranking_options = stacked(
    click.option(
        "--fields", metavar="NAME=WEIGHT,...", help="The fields to search: title=3,body=1."
    ),
    click.option(
        "--prior", metavar="NAME", help=f"Of {', '.join(PRIORS)}, a numeric field, or none."
    ),
    click.option("--rm3", is_flag=True, help="Expand the query from its best documents."),
    click.option("--where", metavar="SQL", help="A condition on fields, such as host or date."),
    click.option(
        "--per-host", type=click.IntRange(1), metavar="N", help="At most N hits of a host."
    ),
)


def remote(work: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--remote` to a command. Its function gets the URL as `spark`."""

    @click.option("--remote", metavar="URL", help="A Spark Connect server, as sc://HOST:15002.")
    @wraps(work)
    def run(*given: Any, remote: str | None, spark: bool | None = None, **arguments: Any) -> Any:
        if remote and spark is False:
            raise click.UsageError("--remote and --no-spark exclude each other.")
        return work(*given, spark=remote or spark, **arguments)

    return run


spark_options = stacked(
    click.option(
        "--no-spark",
        "spark",
        is_flag=True,
        callback=lambda _context, _option, given: False if given else None,
        help="Run the tasks in this process, without Java. For small corpora.",
    ),
    remote,
)


def opened(ask: Callable[..., Any]) -> Callable[..., Any]:
    """Add ROOT and `--snapshot` to a command. Its function gets them as an open `Corpus`."""

    @click.argument("root")
    @which_snapshot
    @wraps(ask)
    def run(root: str, snapshot: int | None, settings: Json, **arguments: Any) -> Any:
        return ask(corpusmill.open(root, snapshot=snapshot, settings=settings), **arguments)

    return run
