"""`filters.where`: a SQL condition that can read one document's fields and signals, and no more.

It is checked as a syntax tree, and then run by a DuckDB that can reach no file.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import InputError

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
_NEEDS_MODEL = {
    "perplexity": "filters.language_model",
    "oov_rate": "filters.language_model",
    "scores": "filters.classifier",
}
_LONGEST_DETAIL = 200


@dataclass(frozen=True)
class Condition:
    sql: str
    field_names: frozenset[str]
    signal_names: frozenset[str]
    """The names in it, in lower case, that may stand for either."""

    @staticmethod
    @cache
    def parse(text: str) -> "Condition":
        with duckdb.connect(config=_CLOSED) as connection:
            select = _syntax_tree(connection, text)
            refused = {name for (name,) in connection.sql(_FUNCTIONS_THAT_READ_MORE).fetchall()}
        fields, signals = set[str](), set[str]()
        for node in _nodes(select):
            names = [name.lower() for name in node.get("column_names", ())]
            called = node.get("function_name", "").lower()
            if node["class"] in _OTHER_ROWS:
                raise _refusal(
                    f"it has {_OTHER_ROWS[node['class']]}, and may read only one document"
                )
            if called in refused or set(names) & set(_CLOCKS):
                raise _refusal(f"{called or names[0]} does not follow from one document alone")
            if names[:1] != ["signals"]:
                fields.update(names[:2])
            if names[:1] != ["documents"]:
                signals.update(names[:2])
        return Condition(text, frozenset(fields), frozenset(signals))

    def holds(self, documents: pa.Table, signals: pa.Table) -> Array:
        """For each row of the two tables, which stand side by side. Null does not hold."""
        query = f"SELECT (\n{self.sql}\n) FROM documents POSITIONAL JOIN signals"
        with duckdb.connect(config=_CLOSED) as connection:
            try:
                connection.execute("SET TimeZone = 'UTC'; SET lock_configuration = true")
                connection.register("documents", documents)
                connection.register("signals", signals)
                (result,) = connection.sql(query).to_arrow_table().columns
            except duckdb.Error as error:
                for signal in self.signal_names & _NEEDS_MODEL.keys() - {*signals.column_names}:
                    if f'"{signal}"' in str(error).lower():
                        raise _refusal(f"{signal} needs {_NEEDS_MODEL[signal]}") from None
                raise _refusal(cause_of(error)) from None
        if result.type != pa.bool_():
            raise _refusal(f"it gives a value of the type {result.type}, and not true or false")
        return to_numpy(result.fill_null(False))


def describe_values(rows: pa.Table) -> list[str]:
    """What the condition saw in each row, as in `stars=0, language=de`."""
    described = (
        ", ".join(f"{name}={'NULL' if value is None else value}" for name, value in row.items())
        for row in rows.to_pylist()
    )
    return list(map(_shortened, described))


def _shortened(text: str) -> str:
    """Between words, since half an e-mail address could not be masked in an export."""
    if len(text) <= _LONGEST_DETAIL:
        return text
    return text[:_LONGEST_DETAIL].rpartition(" ")[0] + " …"


def cause_of(error: Exception) -> str:
    """DuckDB's message on one line, without its copy of the statement."""
    return " ".join(str(error).partition("\nLINE")[0].split())


def _syntax_tree(connection: Any, text: str) -> Any:
    """Both with brackets and without, so that the text can close none that it has not opened."""
    try:
        duckdb.SQLExpression(text)
    except duckdb.Error as error:
        raise _refusal(cause_of(error)) from None
    statement = f"SELECT (\n{text}\n)"
    ((serialized,),) = connection.execute("SELECT json_serialize_sql(?)", [statement]).fetchall()
    tree = json.loads(serialized)
    if tree["error"]:
        raise _refusal(tree["error_message"])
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


def _refusal(cause: str) -> InputError:
    return InputError(
        f"filters.where: {cause.rstrip('.')}. It takes one condition on the columns of the views "
        "`documents` and `signals`."
    )
