"""A table of tiny row groups, whose keys repeat across groups and files."""

import pyarrow as pa

from corpusmill.store.table import Table, column

TABLE = Table(
    "words",
    "Numbered words.",
    (
        column("word", pa.string(), "A word."),
        column("number", pa.int64(), "A number."),
        column("weight", pa.float64(), "A weight."),
    ),
    key=("word", "number"),
    part="segment",
    group_rows=4,
)
WORDS = ["", "b", *"d" * 13, "d\0", *"ffg", *"é" * 5, "\uffff", "😀"]
ROWS = [{"word": w, "number": 2**40 + n // 2, "weight": n / 3} for n, w in enumerate(WORDS)]


def columns_of(rows):
    return {name: [row[name] for row in rows] for name in TABLE.schema.names}
