"""The few segments that a report looks at, however many there are."""

from corpusmill.corpus.segments import Segment
from corpusmill.engine.shuffle import spread
from corpusmill.store.table import Table
from corpusmill.store.table_set import Tables


def sample_segments(tables: Tables, table: Table, most: int) -> tuple[list[Segment], bool]:
    """Return evenly spaced segments with rows in the table, and whether others are left out."""
    names = list(dict.fromkeys(file.part for file in tables[table].files))
    return [Segment(name, tables.part(name)) for name in spread(names, most)], len(names) > most
