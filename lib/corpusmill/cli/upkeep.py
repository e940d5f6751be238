"""The commands that look after a root."""

from typing import Any

import click

from corpusmill import api
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.store.records import Json


@command(printing.verification)
@click.argument("root")
@click.option("--snapshot", type=click.IntRange(1), help="By default the latest.")
@click.option("--rebuild", is_flag=True, help="Also compare with a rebuild, which starts Spark.")
def verify(**arguments: Any) -> Any:
    """Check every file's checksum, and the tables against one another."""
    return api.verify(**arguments)


@command(printing.restoration)
@click.argument("root")
@click.option("--to", type=click.IntRange(1), metavar="SNAPSHOT", help="By default the one before.")
def rollback(root: str, to: int | None, settings: Json) -> Any:
    """Publish an earlier snapshot again."""
    return api.rollback(root, to, settings=settings)


@command(printing.garbage)
@click.argument("root")
@click.option("--keep", type=click.IntRange(1), default=3, show_default=True, help="Snapshots.")
@click.option("--keep-days", type=click.FloatRange(0), default=0, help="Also keep younger ones.")
@click.option("--dry-run", is_flag=True, help="Say what would go; remove nothing.")
def gc(**arguments: Any) -> Any:
    """Remove old snapshots, and the files that no kept one needs."""
    return api.gc(**arguments)


COMMANDS = (verify, rollback, gc)
