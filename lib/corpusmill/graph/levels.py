"""The three levels of the link graph (pages, hosts, domains), and the tables of each."""

from dataclasses import dataclass, replace

import pyarrow as pa

from corpusmill.errors import InputError
from corpusmill.graph.tables import DEGREES, EDGES, HITS, NODES, PAGERANK, WEIGHTED_EDGES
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
    weighted_edges: Table
    linking_pages: Table | None = None
    """The pages behind each edge, where a level above needs them for its own weights."""

    @property
    def tables(self) -> tuple[Table, ...]:
        tables = self.nodes, self.edges, self.degrees, self.pagerank, self.hits, self.weighted_edges
        return (*tables, self.linking_pages) if self.linking_pages else tables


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

    weighted_edges = replace(
        EDGES,
        name=f"{name}_weighted_edges",
        description=f"The rows of `{name}_edges` with weights. Empty without `hosts.weights`.",
        columns=(
            *EDGES.columns,
            column(
                "pages", pa.int64(), "The distinct pages of the source that link to the target."
            ),
            column("weight", pa.float64(), "1 + ln `pages`."),
        ),
        optional=True,
    )
    edges, degrees, pagerank, hits = map(at_this_level, (EDGES, DEGREES, PAGERANK, HITS))
    return Level(name, f"{name}s", nodes, edges, degrees, pagerank, hits, weighted_edges)


LINKING_PAGES = replace(
    EDGES,
    name="host_linking_pages",
    description="The pages behind each of `host_weighted_edges`. Domains count them anew.",
    columns=(*EDGES.columns, column("page", pa.int64(), "The linking page, as a node of `nodes`.")),
    key=(*EDGES.key, "page"),
    optional=True,
)

PAGE = Level("page", "graph", NODES, EDGES, DEGREES, PAGERANK, HITS, WEIGHTED_EDGES)
HOST = replace(
    _above_pages("host", "pages", "The hosts of the nodes of the page graph."),
    linking_pages=LINKING_PAGES,
)
DOMAIN = _above_pages("domain", "hosts", "The registered domains of the hosts.")
LEVELS = {level.name: level for level in (PAGE, HOST, DOMAIN)}


def level_named(name: str) -> Level:
    if name not in LEVELS:
        raise InputError(f"there is no level {name!r}. Choose from: {', '.join(LEVELS)}")
    return LEVELS[name]
