"""HITS on the neighbourhood of a root set, as Kleinberg defined it for a query."""

import logging
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array, places_in, ranks_in_runs
from corpusmill.graph.convergence import failed_to_converge, steps
from corpusmill.graph.neighbours import Neighbours, links_of, neighbours_of, sample_neighbours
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
        """Rank every node of the base set by falling authority or hub score, then by id."""
        graph = self.graph
        roots = graph.nodes(root_set)
        nodes = np.array(sorted(roots.values()), np.int64)
        citing = [sample_neighbours(graph.into, node, _IN_LINKS, id) for id, node in roots.items()]
        base = np.unique(np.concatenate([nodes, neighbours_of(graph.out_of, nodes), *citing]))
        ids = graph.ids(base)
        sources, targets = self._edges_within(base)
        if graph.several_hosts:
            kept = allowed_by_hosts(graph.hosts(ids), sources, targets, self.pages_per_host)
            sources, targets = sources[kept], targets[kept]
        authority, hub = self._scores(len(base), sources, targets)
        scores = hub if by == "hub" else authority
        order = np.argsort(-scores, kind="stable")
        return [{"id": ids[at], "score": float(scores[at])} for at in order]

    def similar(self, id: str) -> list[Json]:
        """Rank the other authorities around the pages that link to this one."""
        citing = sample_neighbours(self.graph.into, self.graph.node(id), self.ROOT_SET, id)
        ranked = self.around(self.graph.ids(citing), "authority")
        return [row for row in ranked if row["id"] != id and row["score"] > _VANISHING]

    def _edges_within(self, base: Array) -> Array:
        """Return sources and targets, as indices into the base set."""
        batches = [np.empty((2, 0), np.int64)]
        for sources, targets in links_of(self.graph.out_of, base):
            inside, target_indices = places_in(base, targets)
            batches.append(np.array([base.searchsorted(sources[inside]), target_indices]))
        return np.concatenate(batches, axis=1)

    def _scores(self, count: int, sources: Array, targets: Array) -> tuple[Array, Array]:
        def unit_sums(at: Array, values: Array) -> Array:
            sums = np.bincount(at, values, count)
            return sums / (np.linalg.norm(sums) or 1)

        authority = hub = np.ones(count)
        residuals: list[float] = []
        for _ in steps(self.settings, residuals):
            before = authority, hub
            authority = unit_sums(targets, hub[sources])
            hub = unit_sums(sources, authority[targets])
            residuals.append(np.abs(np.subtract(before, (authority, hub))).sum(axis=1).max())
        if failed_to_converge(self.settings, residuals):
            log.warning("HITS did not converge: the residual is %.2g", residuals[-1])
        return authority, hub


def allowed_by_hosts(hosts: list[str | None], sources: Array, targets: Array, limit: int) -> Array:
    """Return the indices of links between hosts, keeping at most `limit` from a host to a page.

    A page without a host is a host of its own.
    """
    codes: dict[str | int, int] = {}
    host = np.array(
        [codes.setdefault(name or at, len(codes)) for at, name in enumerate(hosts)], int
    )
    has_host = np.array(hosts, bool)
    links = np.flatnonzero((host[sources] != host[targets]) | ~has_host[sources])
    links = links[np.lexsort((sources[links], host[sources[links]], targets[links]))]
    target_and_host = targets[links] * len(codes) + host[sources[links]]
    return np.sort(links[ranks_in_runs(target_and_host) < limit])
