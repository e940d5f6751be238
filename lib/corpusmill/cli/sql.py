"""The commands that run SQL and compare snapshots."""

import os
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import opened
from corpusmill.errors import InputError
from corpusmill.io.outputs import existing_bytes, writing
from corpusmill.store.records import Json

_FILE_FORMATS = ("csv", "json", "parquet")
_FORMATS = ("table", *_FILE_FORMATS)
_TABLE_ROWS = 1000


class _Ungrouped(int):
    """An integer shown without commas, since a query's number may be a year or an id."""


def _answer(result: Any) -> Iterator[str]:
    if isinstance(result, dict):
        rows = "1 row" if result["rows"] == 1 else f"{result['rows']:,} rows"
        yield f"Wrote {rows} to {result['output']}."
    elif result is not None:
        yield from printing.table(list(map(_shown, result)))


def _shown(row: Json) -> Json:
    return {name: _Ungrouped(v) if type(v) is int else v for name, v in row.items()}


def _changes(result: Json) -> Iterator[str]:
    if "output" in result:
        totals = {kind: count for kind, count in result.items() if kind != "output"}
        yield f"Wrote {result['output']}: {printing.counts(totals)}."
        return
    for kind, ids in result.items():
        yield from (f"{kind:7}  {id}" for id in ids)
    yield f"Documents: {printing.counts({kind: len(ids) for kind, ids in result.items()})}."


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
    from corpusmill.sql.query import run_query
    from corpusmill.sql.results import plain_rows, write_result

    as_json = click.get_current_context().params["as_json"]
    format = format or (os.path.splitext(output)[1][1:].lower() if output else "table")
    if output and format not in _FILE_FORMATS:
        raise InputError(
            "a file is written as csv, json or parquet: end its name so, or give --format"
        )
    if format == "parquet" and not output:
        raise InputError("Parquet goes to a file: give --output")
    if output and existing_bytes(output, corpus._root.endpoint):
        raise InputError(f"{output} exists. Remove it, or write elsewhere.")
    with run_query(corpus._root.snapshot(), query) as result:
        if output:
            with writing(output, corpus._root.endpoint) as stream:
                return {"output": output, "rows": write_result(result, format, raw, stream)}
        if as_json:
            return list(plain_rows(result))
        if format != "table":
            escape = printing.escape_control_chars if sys.stdout.isatty() else None
            write_result(result, format, raw, sys.stdout.buffer, escape, line_end="\n")
            return None
        rows = list(islice(plain_rows(result), _TABLE_ROWS + 1))
    if len(rows) > _TABLE_ROWS:
        note = f"note: only the first {_TABLE_ROWS:,} rows. For all, give --format csv."
        click.echo(note, err=True)
    return rows[:_TABLE_ROWS]


@command(_changes)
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


COMMANDS = (sql, diff)
