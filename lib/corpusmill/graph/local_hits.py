"""HITS on the neighbourhood of a root set, as Kleinberg defined it for a query."""

import logging
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.graph.neighbours import Neighbours, links_of, others_of, sample_of
from corpusmill.graph.settings import IterationSettings
from corpusmill.store.records import Json

_IN_LINKS = 50
_VANISHING = 1e-6
"""Scores that tend to 0 have not quite reached it when the iteration stops."""

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class LocalHits:
    ROOT_SET = 200

    graph: Neighbours
    settings: IterationSettings
    pages_per_host: int

    def around(self, root_set: list[str], by: str) -> list[Json]:
        """Every node of the base set by falling authority or hub score, then by id."""
        graph, roots = self.graph, self.graph.nodes(root_set)
        nodes = np.array(sorted(roots.values()), np.int64)
        citing = [sample_of(graph.into, node, _IN_LINKS, id) for id, node in roots.items()]
        base = np.unique(np.concatenate([nodes, others_of(graph.out_of, nodes), *citing]))
        ids, (sources, targets) = graph.ids(base), self._edges_within(base)
        if graph.several_hosts:
            kept = allowed_by_hosts(graph.hosts(ids), sources, targets, self.pages_per_host)
            sources, targets = sources[kept], targets[kept]
        scores = self._scores(len(base), sources, targets)[by == "hub"]
        return [
            {"id": ids[at], "score": float(scores[at])} for at in np.argsort(-scores, kind="stable")
        ]

    def similar(self, id: str) -> list[Json]:
        citing = sample_of(self.graph.into, self.graph.node(id), self.ROOT_SET, id)
        ranked = self.around(self.graph.ids(citing), "authority")
        return [row for row in ranked if row["id"] != id and row["score"] > _VANISHING]

    def _edges_within(self, base: Array) -> Array:
        """Sources and targets, as places in the base set."""
        pieces = [np.empty((2, 0), np.int64)]
        for links in links_of(self.graph.out_of, base):
            places = base.searchsorted(links)
            pieces.append(places[:, base.take(places[1], mode="clip") == links[1]])
        return np.concatenate(pieces, axis=1)

    def _scores(self, count: int, sources: Array, targets: Array) -> tuple[Array, Array]:
        def summed(at: Array, values: Array) -> Array:
            sums = np.bincount(at, values, count)
            return sums / (np.linalg.norm(sums) or 1)

        authority = hub = np.ones(count)
        for _ in range(self.settings.iterations or self.settings.max_iterations):
            before = authority, hub
            authority = summed(targets, hub[sources])
            hub = summed(sources, authority[targets])
            residual = np.abs(np.subtract(before, (authority, hub))).sum(axis=1).max()
            if self.settings.iterations is None and residual < self.settings.tolerance:
                break
        else:
            if self.settings.iterations is None:
                log.warning("HITS did not converge: the residual is %.2g", residual)
        return authority, hub


def allowed_by_hosts(hosts: list[str | None], sources: Array, targets: Array, most: int) -> Array:
    """The places of the links between hosts; of those from one host to a page, the first so many.

    A page without a host is a host of its own.
    """
    numbers: dict[str | int, int] = {}
    host = np.array([numbers.setdefault(h or at, len(numbers)) for at, h in enumerate(hosts)], int)
    at = np.flatnonzero((host[sources] != host[targets]) | ~np.array(hosts, bool)[sources])
    at = at[np.lexsort((sources[at], host[sources[at]], targets[at]))]
    return np.sort(at[ranks_in_runs(targets[at] * len(numbers) + host[sources[at]]) < most])


def ranks_in_runs(values: Array) -> Array:
    """For each value, the number of equal ones right before it."""
    places = np.arange(len(values))
    return places - np.maximum.accumulate(places * run_starts(values))
