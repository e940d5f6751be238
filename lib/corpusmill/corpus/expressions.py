"""A user's SQL expression, which can read one document and no more.

It is checked as a syntax tree, and then run by a DuckDB that can reach no file.
"""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa

from corpusmill.arrays import Array, to_numpy

_CLOSED: Any = {
    "enable_external_access": False,
    "python_enable_replacements": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "threads": 1,
}
_OTHER_ROWS = {
    "SUBQUERY": "a subquery or ANY (for a list, write `x IN list`)",
    "WINDOW": "a window",
    "STAR": "`*` or COLUMNS",
}
_FUNCTIONS_THAT_READ_MORE = """
    SELECT DISTINCT lower(function_name) FROM duckdb_functions()
    WHERE function_type = 'aggregate' OR stability = 'VOLATILE'
        OR stability <> 'CONSISTENT' AND (len(parameters) = 0 OR function_name = 'age')
        OR regexp_matches(function_name, '^(current_|pg_|getvariable$|unnest$|unlist$)')
        OR regexp_matches(macro_definition, '(?i)\\b(select|unnest)\\b|\\bcurrent_|\\bnow\\(')
"""
_CLOCKS = ("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp")
"""They are written as columns are."""


class ExpressionError(Exception):
    """Its message is the cause alone. The caller says which option it was, and what that takes."""


def column_references(sql: str) -> list[list[str]]:
    """Check an expression, and list its dotted names in lower case."""
    with duckdb.connect(config=_CLOSED) as connection:
        select = _syntax_tree(connection, sql)
    references = []
    for node in _nodes(select):
        names = [name.lower() for name in node.get("column_names", ())]
        called = node.get("function_name", "").lower()
        if node["class"] in _OTHER_ROWS:
            raise ExpressionError(
                f"it has {_OTHER_ROWS[node['class']]}, and may read only one document"
            )
        if (called and called in _refused_functions()) or set(names) & set(_CLOCKS):
            raise ExpressionError(f"{called or names[0]} does not follow from one document alone")
        if names:
            references.append(names)
    return references


def values_of(sql: str, **tables: pa.Table) -> pa.ChunkedArray:
    """A checked expression for each row of the tables, which stand side by side."""
    query = f"SELECT (\n{sql}\n) FROM {' POSITIONAL JOIN '.join(tables)}"
    with duckdb.connect(config=_CLOSED) as connection:
        try:
            connection.execute("SET TimeZone = 'UTC'; SET lock_configuration = true")
            for name, rows in tables.items():
                connection.register(name, rows)
            return connection.sql(query).to_arrow_table()[0]
        except duckdb.Error as error:
            raise ExpressionError(cause_of(error)) from None


def holds(sql: str, **tables: pa.Table) -> Array:
    """As `values_of`, for a condition. Null does not hold."""
    result = values_of(sql, **tables)
    if result.type != pa.bool_():
        raise ExpressionError(f"it gives a value of the type {result.type}, and not true or false")
    return to_numpy(result.fill_null(False))


def cause_of(error: Exception) -> str:
    """DuckDB's message on one line, without its copy of the statement."""
    return " ".join(str(error).partition("\nLINE")[0].split()).rstrip(".")


@cache
def _refused_functions() -> frozenset[str]:
    with duckdb.connect(config=_CLOSED) as connection:
        return frozenset(name for (name,) in connection.sql(_FUNCTIONS_THAT_READ_MORE).fetchall())


def _syntax_tree(connection: Any, text: str) -> Any:
    """Both with brackets and without, so that the text can close none that it has not opened."""
    try:
        duckdb.SQLExpression(text)
    except duckdb.Error as error:
        raise ExpressionError(cause_of(error)) from None
    statement = f"SELECT (\n{text}\n)"
    ((serialized,),) = connection.execute("SELECT json_serialize_sql(?)", [statement]).fetchall()
    tree = json.loads(serialized)
    if tree["error"]:
        raise ExpressionError(tree["error_message"].rstrip("."))
    return tree["statements"]


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    """Every expression within a syntax tree."""
    if isinstance(tree, dict):
        if "class" in tree:
            yield tree
        yield from _nodes(list(tree.values()))
    elif isinstance(tree, list):
        for branch in tree:
            yield from _nodes(branch)
