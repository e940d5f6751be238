"""A few documents that show the type of every column.

Readers of JSON Lines such as Hugging Face's take the types from the start of the first file, and
fail on a value in a column that was null there, or on a fraction where there were only integers.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, to_numpy
from corpusmill.corpus.fields.stored import holds_json
from corpusmill.corpus.fields.types import entries_of

_JSON_STARTS = ('"', r"\[", r"\{", "[tf]", r"-?\d+$", r"-?\d+[.e]")
_TIME_IN_SECONDS = r"^\d{4}-\d\d-\d\d([T ]\d\d(:\d\d){0,2}(Z|[-+][\d:]+)?)?$"
"""Such strings are read as timestamps."""

Exemplars = dict[str, int]
"""For the path of each column or member that has a value, the first row with one."""


def find_exemplars(documents: pa.Table) -> Exemplars:
    rows, found = np.arange(len(documents)), Exemplars()
    for column, values in zip(documents.schema, map(contiguous, documents.columns), strict=True):
        if holds_json(column):
            for start in _JSON_STARTS:
                of_kind = pc.match_substring_regex(values, f"^{start}").fill_null(False)
                found.update(_first_of(f"{column.name} as {start}", rows, of_kind))
        else:
            found.update(_first_rows(column.name, values, rows))
    return found


def _first_rows(path: str, values: pa.Array, rows: Array) -> Iterator[tuple[str, int]]:
    values, rows = values.drop_null(), rows[to_numpy(values.is_valid())]
    if not len(rows):
        return
    yield path, int(rows[0])
    if pa.types.is_map(values.type):
        values = entries_of(values)
    if pa.types.is_struct(values.type):
        for name, member in zip(values.type.names, values.flatten(), strict=True):
            yield from _first_rows(f"{path}.{name}", member, rows)
    elif pa.types.is_list(values.type):
        holders = np.repeat(rows, to_numpy(pc.list_value_length(values)))
        yield from _first_rows(f"{path}[]", values.flatten(), holders)
    elif pa.types.is_floating(values.type):
        yield from _first_of(
            f"{path} with a fraction", rows, pc.not_equal(pc.floor(values), values)
        )
    elif pa.types.is_timestamp(values.type):
        yield from _first_of(f"{path} with a fraction", rows, pc.not_equal(pc.subsecond(values), 0))
    elif pa.types.is_string(values.type):
        is_time = pc.match_substring_regex(values, _TIME_IN_SECONDS)
        yield from _first_of(f"{path} that is no time", rows, pc.invert(is_time))


def _first_of(path: str, rows: Array, wanted: pa.Array) -> Iterator[tuple[str, int]]:
    return ((path, row) for row in rows[to_numpy(wanted)][:1].tolist())


def covering(shards: list[Exemplars]) -> dict[int, list[int]]:
    """For some of the shards, by number, the rows that together show every path."""
    shown, chosen = set[str](), {}
    for number, exemplars in enumerate(shards):
        if new := exemplars.keys() - shown:
            chosen[number] = sorted({exemplars[path] for path in new})
            shown |= new
    return chosen
