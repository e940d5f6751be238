"""The rows of topics, qrels and runs that a program holds as a table or a dict.

Cells come out as text, as they do from a file, so that both pass through the same checks.
"""

import os
import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import Names, Records, named_places

Source = str | os.PathLike[str] | Any
"""A file, or what it would hold: a pandas or Arrow table, named tuples, or a dict."""
_Table = list[tuple[str, list[Any]]]
"""The heading and the values of each column. Two may have the same heading."""

_USUAL_HEADINGS = {
    "id": ("qid", "query_id"),
    "title": ("query", "text"),
    "topic": ("qid", "query_id"),
    "document": ("docno", "doc_id"),
    "grade": ("label", "relevance"),
}
"""PyTerrier's and ir-measures'. They go before other headings, such as PyTerrier's `docid`."""
_ID_ROLES = ("id", "topic", "document")
_NUMBER_ROLES = ("grade", "score", "rank")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def is_file(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def is_table(source: Source) -> bool:
    return hasattr(type(source), "__arrow_c_stream__")


def topic_rows(source: Source, names: Names) -> Records:
    """Yield a table's rows with every role of `names`, or those of `{topic: query}`."""
    if not isinstance(source, Mapping):
        yield from _table_rows(source, "topics", names, [[role] for role in names])
        return
    for topic, query in source.items():
        yield _row(f"topics[{topic!r}]", {"id": topic, "title": query})


def document_rows(source: Source, what: str, names: Names, value_roles: tuple[str, ...]) -> Records:
    """Yield rows of a topic, a document and the first of `value_roles` that a table has.

    A dict is `{topic: {document: value}}`.
    """
    if not isinstance(source, Mapping):
        yield from _table_rows(source, what, names, [["topic"], ["document"], list(value_roles)])
        return
    role = value_roles[0]
    for topic, values in source.items():
        if not isinstance(values, Mapping):
            raise InputError(
                f"{what}[{topic!r}]: expected a dict of each document's {role}, "
                f"and found {type(values).__name__}"
            )
        for document, value in values.items():
            cells = {"topic": topic, "document": document, role: value}
            yield _row(f"{what}[{topic!r}][{document!r}]", cells)


def _table_rows(source: Source, what: str, names: Names, needed: list[list[str]]) -> Records:
    """Of each list of roles in `needed`, the first that has a column is read."""
    table = _columns(source, what)
    if not table:
        return
    found = dict(_first_column(table, what, names, roles) for roles in needed)
    for role, values in found.items():
        # First, since one missing id turns all the others in a pandas column into floats.
        for at, value in enumerate(values):
            if _is_missing(value):
                raise InputError(f"{what} row {at}: the {_noun(role)} is missing")
    for at, cells in enumerate(zip(*found.values(), strict=True)):
        yield _row(f"{what} row {at}", dict(zip(found, cells, strict=True)))


def _columns(source: Any, what: str) -> _Table:
    if is_table(source) and hasattr(source, "reset_index"):
        # pandas, whose columns of mixed objects Arrow would refuse. A named index may hold the ids.
        frame = source.reset_index(drop=not any(source.index.names), allow_duplicates=True)
        if frame.ndim == 2:
            return [(str(name), _values(column)) for name, column in frame.items()]
    elif is_table(source):
        table = pa.table(source)
        return [(name, table[at].to_pylist()) for at, name in enumerate(table.column_names)]
    elif isinstance(source, Iterable):
        rows = list(source)
        if not rows:
            return []
        if len(set(map(type, rows))) == 1 and hasattr(rows[0], "_fields"):
            return [(name, [row[at] for row in rows]) for at, name in enumerate(rows[0]._fields)]
    raise InputError(
        f"{what} must be a path, a pandas DataFrame, an Arrow table, named tuples or a dict, "
        f"and not {type(source).__module__}.{type(source).__name__}"
    )


def _values(column: Any) -> list[Any]:
    """List a pandas column, with None for every kind of missing value."""
    return column.astype(object).where(column.notna(), None).tolist()


def _first_column(
    table: _Table, what: str, names: Names, roles: list[str]
) -> tuple[str, list[Any]]:
    """Return the first of `roles` that has a column, and its values. Two columns must be equal."""
    for role in roles:
        usual = [column for column in table if column[0] in _USUAL_HEADINGS.get(role, ())]
        fitting = usual or [column for column in table if role in named_places([column[0]], names)]
        if not fitting:
            continue
        (heading, values), *others = fitting
        for other, other_values in others:
            if values != other_values and list(map(str, values)) != list(map(str, other_values)):
                raise InputError(
                    f"{what}: the columns {heading} and {other} differ, and either could be the "
                    f"{_noun(role)}. Drop one."
                )
        return role, values
    wanted = [name for role in roles for name in _USUAL_HEADINGS.get(role, names[role][:2])]
    raise InputError(
        f"{what}: no column is named {' or '.join(wanted)} "
        f"(found: {', '.join(heading for heading, _ in table)})"
    )


def _row(where: str, cells: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    return where, {role: _text(where, role, value) for role, value in cells.items()}


def _text(where: str, role: str, value: Any) -> str:
    if _is_missing(value) or (role in _ID_ROLES and isinstance(value, str) and not value.strip()):
        raise InputError(f"{where}: the {_noun(role)} is missing")
    is_boolean = isinstance(value, bool | np.bool_)
    if role in _NUMBER_ROLES:
        return str(int(value) if is_boolean else value)
    if is_boolean or not isinstance(value, str | Integral):
        raise InputError(
            f"{where}: the {_noun(role)} must be a string or an integer, and is the "
            f"{type(value).__name__} {str(value)[:40]}"
        )
    text = str(value)
    if _NOT_TEXT.search(text):
        raise InputError(f"{where}: the {_noun(role)} {text[:40]!r} has a NUL or a surrogate")
    return text


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def _noun(role: str) -> str:
    nouns = {"id": "topic id", "topic": "topic id", "document": "document id", "title": "query"}
    return nouns.get(role, role)
