"""`diff`, `report` and `sql`. None starts Java."""

import os
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing, summaries
from corpusmill.cli.asking import opened
from corpusmill.cli.command import command
from corpusmill.errors import InputError
from corpusmill.store.outputs import existing_bytes, writing
from corpusmill.store.records import Json

_FORMATS = ("table", "csv", "json", "parquet")
_TABLE_ROWS = 1000


class _Ungrouped(int):
    """Shown without commas, since a query's number may be a year or an id."""


def _reported(result: Json) -> Iterator[str]:
    yield printing.harmless(f"Wrote {result['output']}.")
    yield from (f"Warning: {printing.harmless(warning)}" for warning in result["warnings"])


def _answer(result: Any) -> Iterator[str]:
    if isinstance(result, dict):
        rows = f"{result['rows']:,} row" + "s" * (result["rows"] != 1)
        yield printing.harmless(f"Wrote {rows} to {result['output']}.")
    elif result is not None:
        yield from printing.table(list(map(_shown, result)))


def _shown(row: Json) -> Json:
    return {printing.harmless(k): _Ungrouped(v) if type(v) is int else v for k, v in row.items()}


@command(_reported)
@opened
@click.option("--output", required=True, metavar="PATH", help="The HTML file.")
def report(corpus: corpusmill.Corpus, output: str) -> Any:
    """Write one HTML page that shows what the root holds."""
    return corpus.report(output)


@command(_answer)
@opened
@click.argument("query")
@click.option("--format", type=click.Choice(_FORMATS), help="By default table, or as PATH ends.")
@click.option("--output", metavar="PATH", help="A new file.")
@click.option("--raw", is_flag=True, help="In CSV, put no apostrophe before = + - or @.")
def sql(
    corpus: corpusmill.Corpus, query: str, format: str | None, output: str | None, raw: bool
) -> Any:
    """Ask in SQL, with DuckDB. SHOW TABLES lists the views."""
    from corpusmill.export.results import plain_rows, write_result
    from corpusmill.views.duck import running

    as_json = click.get_current_context().params["as_json"]
    format = format or (os.path.splitext(output)[1][1:].lower() if output else "table")
    if output and format not in _FORMATS[1:]:
        raise InputError(
            "a file is written as csv, json or parquet: end its name so, or give --format"
        )
    if format == "parquet" and not output:
        raise InputError("Parquet goes to a file: give --output")
    if output and existing_bytes(output, corpus._endpoint()):
        raise InputError(f"{output} exists. Remove it, or write elsewhere.")
    with running(corpus._snapshot(), query) as reader:
        if output:
            with writing(output, corpus._endpoint()) as stream:
                return {"output": output, "rows": write_result(reader, format, raw, stream)}
        if as_json:
            return list(plain_rows(reader))
        if format != "table":
            escape = printing.harmless if sys.stdout.isatty() else None
            write_result(reader, format, raw, sys.stdout.buffer, escape, line_end="\n")
            return None
        rows = list(islice(plain_rows(reader), _TABLE_ROWS + 1))
    if len(rows) > _TABLE_ROWS:
        click.echo(
            f"note: only the first {_TABLE_ROWS:,} rows. For all, give --format csv.", err=True
        )
    return rows[:_TABLE_ROWS]


@command(summaries.changes)
@click.argument("root")
@click.option(
    "--from",
    "from_snapshot",
    type=click.IntRange(0),
    metavar="N",
    help="By default the one before.",
)
@click.option(
    "--to", "to_snapshot", type=click.IntRange(1), metavar="N", help="By default the latest."
)
@click.option("--output", metavar="PATH", help="A .json file, or .jsonl for a line for each id.")
def diff(**arguments: Any) -> Any:
    """List the ids that were added, changed and removed between two snapshots."""
    return corpusmill.diff(**arguments)


COMMANDS = (diff, report, sql)
