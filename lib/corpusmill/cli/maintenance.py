"""The commands that look after a root."""

from collections.abc import Iterator
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing
from corpusmill.cli.build import metrics_file
from corpusmill.cli.command import command
from corpusmill.cli.options import spark_options, which_snapshot
from corpusmill.store.records import Json


def _verification(result: Json) -> Iterator[str]:
    for found in result["problems"]:
        yield ": ".join(filter(None, (found["file"], found["problem"])))
    if result["ok"]:
        sound = "Snapshot {snapshot} is sound: {files:,} files, {invariants} invariants"
        yield sound.format_map(result) + (
            ", and it equals a rebuild." if result["rebuilt"] else "."
        )
    if result.get("not_rebuilt"):
        yield f"Not rebuilt, since they are behind or trained: {', '.join(result['not_rebuilt'])}."


def _success(run: Json) -> Iterator[str]:
    if run["published"]:
        yield "The run published snapshot {snapshot}.".format_map(run)
    else:
        yield "The run had nothing to do: snapshot {snapshot} was current.".format_map(run)


def _restoration(result: Json) -> Iterator[str]:
    yield "Published snapshot {snapshot}, which is snapshot {restores} again.".format_map(result)


def _migration(result: Json) -> Iterator[str]:
    if result["migrated"]:
        yield "Migrated {root} from format {from_format} to {format}.".format_map(result)
    else:
        yield "Nothing to do: {root} has format {format}.".format_map(result)


def _garbage(result: Json) -> Iterator[str]:
    if result["busy"]:
        yield "Nothing was removed: a build, a refresh or another gc is running."
        return
    snapshots = ", ".join(map(str, result["snapshots"])) or "none"
    done = "Would remove" if result["dry_run"] else "Removed"
    yield f"{done} {len(result['files']):,} files, {printing.size(result['bytes'])}."
    yield f"Snapshots among them: {snapshots}."


@command(_verification)
@click.argument("root")
@which_snapshot
@click.option("--rebuild", is_flag=True, help="Also compare with a rebuild, which starts Spark.")
@spark_options
def verify(**arguments: Any) -> Any:
    """Check every file's checksum, and the tables against one another."""
    return corpusmill.verify(**arguments)


@command(_success, "check-run")
@click.argument("root")
@click.argument("run_id")
@metrics_file
def check_run(**arguments: Any) -> Any:
    """Exit as the run with this --run-id did, or with 1 if it left no record."""
    return corpusmill.check_run(**arguments)


@command(_restoration)
@click.argument("root")
@click.option("--to", type=click.IntRange(1), metavar="SNAPSHOT", help="By default the one before.")
@spark_options
def rollback(**arguments: Any) -> Any:
    """Publish an earlier snapshot again."""
    return corpusmill.rollback(**arguments)


@command(_garbage)
@click.argument("root")
@click.option("--keep", type=click.IntRange(1), default=3, show_default=True, help="Snapshots.")
@click.option("--keep-days", type=click.FloatRange(0), default=0, help="Also keep younger ones.")
@click.option("--dry-run", is_flag=True, help="Say what would go; remove nothing.")
def gc(**arguments: Any) -> Any:
    """Remove old snapshots, and the files that no kept one needs."""
    return corpusmill.gc(**arguments)


@command(_migration)
@click.argument("root")
def migrate(**arguments: Any) -> Any:
    """Bring a root or a model folder of an earlier release up to date."""
    return corpusmill.migrate(**arguments)


COMMANDS = (check_run, verify, rollback, gc, migrate)
