"""The three levels of the link graph (pages, hosts, domains), and the tables of each."""

from dataclasses import dataclass, replace

import pyarrow as pa

from corpusmill.errors import InputError
from corpusmill.graph.tables import DEGREES, EDGES, HITS, NODES, PAGERANK
from corpusmill.store.table import Table, column


@dataclass(frozen=True)
class Level:
    name: str
    stage: str
    """The stage that writes its nodes, edges and degrees, and above pages also its scores."""
    nodes: Table
    edges: Table
    degrees: Table
    pagerank: Table
    hits: Table

    @property
    def tables(self) -> tuple[Table, ...]:
        return self.nodes, self.edges, self.degrees, self.pagerank, self.hits


def _above_pages(name: str, members: str, description: str) -> Level:
    node = column("node", pa.int64(), "The rank of `reversed` in byte order, and its row number.")
    id = column("id", pa.string(), f"The {name}, such as `example.org`.")
    nodes = Table(
        f"{name}_nodes",
        description,
        (
            node,
            id,
            column("reversed", pa.string(), "Its labels from last to first: `org.example`."),
            column(members, pa.int64(), f"The {members} that it stands for."),
        ),
        key=("reversed",),
        group_rows=NODES.group_rows,
    )

    def at_this_level(table: Table) -> Table:
        columns = tuple({"node": node, "id": id}.get(c.name, c) for c in table.columns)
        return replace(table, name=f"{name}_{table.name}", columns=columns)

    return Level(name, f"{name}s", nodes, *map(at_this_level, (EDGES, DEGREES, PAGERANK, HITS)))


PAGE = Level("page", "graph", NODES, EDGES, DEGREES, PAGERANK, HITS)
HOST = _above_pages("host", "pages", "The hosts of the nodes of the page graph.")
DOMAIN = _above_pages("domain", "hosts", "The registered domains of the hosts.")
LEVELS = {level.name: level for level in (PAGE, HOST, DOMAIN)}


def level_named(name: str) -> Level:
    if name not in LEVELS:
        raise InputError(f"there is no level {name!r}. Choose from: {', '.join(LEVELS)}")
    return LEVELS[name]
