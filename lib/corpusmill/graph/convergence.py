"""When PageRank and HITS stop. A residual is the L1 distance by which a step moved the scores."""

from collections.abc import Iterator

from corpusmill.graph.settings import IterationSettings


def steps(settings: IterationSettings, residuals: list[float]) -> Iterator[int]:
    """Yield the number of each step still to take, from 1. The caller appends each residual."""
    for step in range(len(residuals) + 1, (settings.iterations or settings.max_iterations) + 1):
        if settings.iterations is None and residuals and residuals[-1] < settings.tolerance:
            return
        yield step


def failed_to_converge(settings: IterationSettings, residuals: list[float]) -> bool:
    """Whether `max_iterations` ended the steps before they reached the tolerance."""
    return settings.iterations is None and residuals[-1] >= settings.tolerance
