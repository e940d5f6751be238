"""The commands that tell what a root holds."""

from collections.abc import Iterator
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import opened
from corpusmill.store.records import Json

_BLOCKS_SHOWN = 20


def _tables(described: Json) -> Iterator[str]:
    return printing.table(
        [
            {
                "table": f"{name} (behind)" if t["behind"] else name,
                "rows": t["rows"],
                "files": len(t["files"]),
                "size": printing.size(t["bytes"]),
            }
            for name, t in described.items()
        ]
    )


def _status(state: Json) -> Iterator[str]:
    if state["snapshot"] is None:
        yield "Nothing is published yet."
    else:
        yield from _snapshot(state)
    if blocks := state["blocks"]:
        is_cut = len(blocks) > _BLOCKS_SHOWN
        note = f"; the first {_BLOCKS_SHOWN}, or all with --json" if is_cut else ""
        yield f"Blocks ({len(blocks):,}{note}):"
        yield from (f"  {line}" for line in blocks[:_BLOCKS_SHOWN])
    run = state["last_run"]
    if run and run["exit_code"]:
        yield f"The last run failed with exit code {run['exit_code']}:"
        yield from (f"  {line}" for line in run["error"].split("\n"))
    elif run and run.get("published") is False:
        yield f"The last run, at {run['ended'][:19]}Z, had nothing to do."


def _snapshot(state: Json) -> Iterator[str]:
    yield "Snapshot {snapshot} of {created}: {documents:,} documents".format_map(state)
    if state["restores"]:
        yield f"It is a rollback to snapshot {state['restores']}."
    yield f"Records: {printing.counts(state['records'])}"
    if state["skipped"]:
        yield "Skipped: " + ", ".join(f"{kind} ({n:,})" for kind, n in state["skipped"].items())
    yield from printing.filtered(state)
    yield f"Links: {printing.counts(state['links'])}"
    yield from printing.table(
        [
            {
                "stage": name,
                "seconds": round(stage["seconds"], 1),
                "size": printing.size(stage["bytes"]),
                "state": "behind" if stage["behind"] else "current",
            }
            for name, stage in state["stages"].items()
        ]
    )
    for stage in state["stages"].values():
        yield from (f"Note: {warning}" for warning in stage["warnings"])


def _reported(result: Json) -> Iterator[str]:
    yield f"Wrote {result['output']}."
    yield from (f"Warning: {warning}" for warning in result["warnings"])


@command(_status)
@opened
def status(corpus: corpusmill.Corpus) -> Any:
    """Show the snapshot, its stages, and how the last run ended."""
    return corpus.status()


@command(printing.table)
@opened
@click.option("--last-run", is_flag=True, help="Those of the last run, even if it failed.")
def rejects(corpus: corpusmill.Corpus, last_run: bool) -> Any:
    """List the records that could not be read, and why."""
    return corpus.rejects(last_run=last_run)


@command(_tables)
@opened
def tables(corpus: corpusmill.Corpus) -> Any:
    """List the tables; with --json, their Parquet files too."""
    return corpus.tables()


@command(_reported)
@opened
@click.option("--output", required=True, metavar="PATH", help="The HTML file.")
def report(corpus: corpusmill.Corpus, output: str) -> Any:
    """Write one HTML page that shows what the root holds."""
    return corpus.report(output)


COMMANDS = (status, rejects, tables, report)
