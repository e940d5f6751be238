"""Which links make the graph, and how the iterations over it end."""

from dataclasses import dataclass

from corpusmill.setting import setting


@dataclass(frozen=True)
class GraphSettings:
    outside_targets: bool = setting(
        True, "Whether ends of links that are no document become nodes. If not, such links go."
    )
    self_links: bool = setting(False, "Whether links from a node to itself are kept.")


@dataclass(frozen=True)
class IterationSettings:
    tolerance: float = setting(1e-9, "Stop when a step changes the scores by less (L1).", gt=0)
    iterations: int | None = setting(None, "Run exactly this many steps instead.", ge=1)
    max_iterations: int = setting(1000, "Stop here with a warning, short of the tolerance.", ge=1)


@dataclass(frozen=True)
class PagerankSettings(IterationSettings):
    damping: float = setting(0.85, "The chance of following a link.", ge=0, le=1)
