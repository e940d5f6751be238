"""The commands that look after a root."""

from typing import Any

import click

import corpusmill
from corpusmill.cli import summaries
from corpusmill.cli.command import command
from corpusmill.cli.options import (
    which_snapshot,
)
from corpusmill.store.records import Json


@command(summaries.verification)
@click.argument("root")
@which_snapshot
@click.option("--rebuild", is_flag=True, help="Also compare with a rebuild, which starts Spark.")
def verify(**arguments: Any) -> Any:
    """Check every file's checksum, and the tables against one another."""
    return corpusmill.verify(**arguments)


@command(summaries.restoration)
@click.argument("root")
@click.option("--to", type=click.IntRange(1), metavar="SNAPSHOT", help="By default the one before.")
def rollback(root: str, to: int | None, settings: Json) -> Any:
    """Publish an earlier snapshot again."""
    return corpusmill.rollback(root, to, settings=settings)


@command(summaries.garbage)
@click.argument("root")
@click.option("--keep", type=click.IntRange(1), default=3, show_default=True, help="Snapshots.")
@click.option("--keep-days", type=click.FloatRange(0), default=0, help="Also keep younger ones.")
@click.option("--dry-run", is_flag=True, help="Say what would go; remove nothing.")
def gc(**arguments: Any) -> Any:
    """Remove old snapshots, and the files that no kept one needs."""
    return corpusmill.gc(**arguments)


@command(summaries.migration)
@click.argument("root")
def migrate(root: str, settings: Json) -> Any:
    """Bring a root or a model folder of an earlier release up to date."""
    return corpusmill.migrate(root, settings=settings)


COMMANDS = (verify, rollback, gc, migrate)
