"""The systems that are compared, each a model of a root or a given run, and their report."""

from dataclasses import dataclass, field

from corpusmill.evaluation.scoring import Scores
from corpusmill.store.records import Json


@dataclass(frozen=True)
class System:
    """One row of a comparison: a model or a given run, with its scores."""

    scores: Scores
    unjudged_topics: int
    query_ms: float | None = None
    index_bytes: int | None = None
    extras: Json = field(default_factory=dict)
    """Its `tuning` and its `run`, where they were asked for."""


def side_by_side(
    systems: dict[str, System], unmatched_judgments: int | None, per_topic: bool, curves: bool
) -> Json:
    """Make the report that `--json` prints. Every system is tested against the first."""
    baseline = next(iter(systems.values()))
    report: Json = {}
    for name, system in systems.items():
        scores = system.scores
        report[name] = {
            **scores.summary,
            "topics": len(scores.values),
            "unjudged_topics": system.unjudged_topics,
            "unmatched_judgments": unmatched_judgments,
            "query_ms": system.query_ms,
            "index_bytes": system.index_bytes,
        }
        if system is not baseline:
            report[name]["p_values"] = scores.p_values(baseline.scores)
        if per_topic:
            report[name]["per_topic"] = scores.per_topic(curves)
        if curves:
            report[name]["curves"] = scores.curves()
        report[name] |= system.extras
    return report
