"""Which links make the graph, how its nodes are ranked, and how citations are counted."""

from dataclasses import dataclass
from typing import Literal

from corpusmill.setting import Section, any_file, setting


@dataclass(frozen=True)
class GraphSettings(Section, name="graph"):
    outside_targets: bool = setting(
        True, "Whether ends of links that are no document become nodes. If not, such links go."
    )
    self_links: bool = setting(False, "Whether links from a node to itself are kept.")
    weights: bool = setting(True, "Whether PageRank uses the weights that an edge file gives.")
    repeated_links: bool = setting(
        False, "Whether the weights of repeated links add up. If not, the heaviest counts once."
    )
    blocks: int | None = setting(
        None,
        "Cut the link matrix into this many blocks a side. Above 1, each step is a job. "
        "By default the number follows from the graph and `spark.task_memory`.",
        ge=1,
    )

    @property
    def always_distributed(self) -> bool:
        return (self.blocks or 1) > 1


@dataclass(frozen=True)
class IterationSettings(Section):
    tolerance: float = setting(1e-9, "Stop when a step changes the scores by less (L1).", gt=0)
    iterations: int | None = setting(None, "Run exactly this many steps instead.", ge=1)
    max_iterations: int = setting(1000, "Stop here with a warning, short of the tolerance.", ge=1)


@dataclass(frozen=True)
class PagerankSettings(IterationSettings, name="pagerank"):
    damping: float = setting(0.85, "The chance of following a link.", ge=0, le=1)
    dangling: Literal["teleport", "renormalize"] = setting(
        "teleport",
        "The rank of nodes without out-links is spread as `teleport` is, or with `renormalize` "
        "dropped before the ranks are scaled to sum 1.",
    )
    teleport: str | None = setting(
        None,
        "A file of ids, one a line. Jumps go to these nodes only.",
        is_path=any_file(),
        never_input=True,
    )
    teleport_query: str | None = setting(
        None, "A query. Jumps go to its best 200 documents under BM25 only."
    )

    def __post_init__(self) -> None:
        if self.teleport and self.teleport_query:
            raise ValueError(
                "teleport and pagerank.teleport_query are both set. Reset one with =default."
            )
        if self.dangling == "renormalize" and self.damping == 1:
            raise ValueError("damping must be below 1 with renormalize, or all rank may drain away")


@dataclass(frozen=True)
class HitsSettings(IterationSettings, name="hits"):
    pass


@dataclass(frozen=True)
class HostSettings(Section, name="hosts"):
    weights: bool = setting(
        False,
        "Whether PageRank weighs an edge between hosts or domains by 1 + ln n, where n distinct "
        "pages link along it.",
    )
    seeds: str | None = setting(
        None,
        "A file of trusted hosts, one a line and perhaps with a weight. The PageRank of hosts and "
        "domains jumps to these only (TrustRank).",
        is_path=any_file(),
        never_input=True,
    )


@dataclass(frozen=True)
class CitationSettings(Section, name="citations"):
    top: int = setting(10, "How many related nodes the `citations` stage keeps for each.", ge=1)
    max_degree: int = setting(
        1000,
        "A node that cites more makes no co-citations, and one that more cite no couplings.",
        ge=2,
        le=10_000,
    )
    venue_field: str = setting("venue", "The field for impact factors.")
    year_field: str = setting("year", "Likewise. A document without one has the year of its date.")
