"""Runs and measures as pandas DataFrames, in the shapes that PyTerrier and ir-measures have."""

from collections.abc import Iterable, Mapping

import pandas as pd

from corpusmill.evaluation.runs import Results, trec_order, without_ties
from corpusmill.store.records import Json

_RUN_TYPES = {"qid": object, "query": object, "docno": object, "rank": "int64", "score": "float64"}


def run_frame(run: Iterable[tuple[str, Results]], queries: Mapping[str, str]) -> pd.DataFrame:
    """Rows in the order of `queries`, and within a topic in the order in which they are evaluated.

    No scores tie, since the providers of ir-measures break ties in different ways.

    The ids are there twice, since ir-measures knows only its own names for them. PyTerrier renames
    its columns to those, and the first of two is then read: so its own come first.
    """
    by_topic = dict(run)
    rows = [
        (topic, query, document, rank, score)
        for topic, query in queries.items()
        for rank, (document, score) in enumerate(_ranked(by_topic[topic]).items())
    ]
    frame = pd.DataFrame(rows, columns=list(_RUN_TYPES)).astype(_RUN_TYPES)
    return frame.assign(query_id=frame["qid"], doc_id=frame["docno"])


def _ranked(results: Results) -> Results:
    return without_ties((document, results[document]) for document in trec_order(results))


def measures_frame(report: Json) -> pd.DataFrame:
    """A row for each system of a report that has `per_topic`, as `pt.Experiment` gives."""
    rows = []
    for name, system in report.items():
        row = {"name": name} | {measure: system[measure] for measure in _measures(system)}
        rows.append(row | {f"{m} p-value": p for m, p in system.get("p_values", {}).items()})
    return pd.DataFrame(rows)


def per_topic_frame(report: Json) -> pd.DataFrame:
    rows = [
        (name, topic, measure, values[measure])
        for name, system in report.items()
        for topic, values in system["per_topic"].items()
        for measure in _measures(system)
    ]
    return pd.DataFrame(rows, columns=["name", "qid", "measure", "value"]).astype({"value": float})


def folds_frame(report: Json) -> pd.DataFrame:
    rows = [
        {"name": name, "fold": number, **fold["settings"]}
        | {key: fold[key] for key in ("train", "test", "topics")}
        for name, system in report.items()
        if "tuning" in system
        for number, fold in enumerate(system["tuning"]["folds"], 1)
    ]
    return pd.DataFrame(rows)


def _measures(system: Json) -> list[str]:
    return [name for name in next(iter(system["per_topic"].values())) if name != "curves"]
