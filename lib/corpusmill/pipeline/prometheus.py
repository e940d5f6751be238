"""The record of a run in Prometheus' text format."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from corpusmill.store.records import Json

_Metric = tuple[str, str, float | None]
"""A name, its help text and its value."""
_Breakdown = tuple[str, str, str, Mapping[str, float]]
"""A name, its help text, a label, and a value for each value of the label."""


def exposition(root: str, record: Json) -> bytes:
    """Write a record as gauges with the label `root`, less those that the run did not get to."""
    registry = CollectorRegistry()
    root = root.encode(errors="backslashreplace").decode()  # a path need not be UTF-8

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"corpusmill_{name}", meaning, ("root", *labels), registry=registry)

    for name, meaning, value in _metrics(record):
        if value is not None:
            gauge(name, meaning).labels(root).set(value)
    for name, meaning, label, values in _breakdowns(record):
        if values:
            family = gauge(name, meaning, label)
            for key, value in values.items():
                family.labels(root, key).set(value)
    return generate_latest(registry)


def _metrics(record: Json) -> Iterator[_Metric]:
    ended = datetime.fromisoformat(record["ended"]).timestamp() if "ended" in record else None
    yield "run_success", "1 if the run succeeded, else 0.", record["exit_code"] == 0
    yield "run_exit_code", "The exit code of the run.", record["exit_code"]
    yield "run_end_timestamp_seconds", "When the run ended, in Unix time.", ended
    yield "run_duration_seconds", "How long the run took.", record.get("seconds")
    yield "snapshot", "The number of the snapshot that is current.", record.get("snapshot")
    yield "documents", "The documents of that snapshot.", record.get("documents")


def _breakdowns(record: Json) -> Iterator[_Breakdown]:
    # Those that were read are the sum of the others, and a sum over a label must make sense.
    records = {state: n for state, n in (record.get("records") or {}).items() if state != "read"}
    yield "records", "The records of the inputs, by what became of them.", "state", records
    changes = record.get("changes") or {}
    yield "run_documents", "The documents, by how the run changed them.", "change", changes
    stages = {name: step for name, step in record.get("stages", {}).items() if "rows" in step}
    for name, meaning, key in (
        ("stage_duration_seconds", "How long the stage took, or 0 if it was current.", "seconds"),
        ("stage_rows", "The rows of the stage's tables.", "rows"),
        ("stage_size_bytes", "The size of the stage's tables.", "bytes"),
    ):
        yield name, meaning, "stage", {stage: step.get(key, 0) for stage, step in stages.items()}
