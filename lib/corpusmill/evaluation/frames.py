"""Runs and measures as pandas DataFrames, in the shapes that PyTerrier and ir-measures have."""

from collections.abc import Iterable, Mapping
from itertools import chain
from operator import gt

import numpy as np
import pandas as pd

from corpusmill.arrays import offsets_of
from corpusmill.evaluation.runs import Results, trec_order, without_ties
from corpusmill.store.records import Json


def run_frame(run: Iterable[tuple[str, Results]], queries: Mapping[str, str]) -> pd.DataFrame:
    """Rows follow `queries`, and within a topic the order in which they are evaluated.

    No scores tie, since the providers of ir-measures break ties in different ways.

    The ids are there twice, since ir-measures knows only its own names for them. PyTerrier renames
    its columns to those, and the first of two is then read: so its own come first.
    """
    by_topic = dict(run)
    ranked = [_ranked(by_topic[topic]) for topic in queries]
    counts = np.array(list(map(len, ranked)), np.int64)
    topics = np.array(list(queries), object).repeat(counts)
    documents = np.array(list(chain.from_iterable(ranked)), object)
    columns = {
        "qid": topics,
        "query": np.array(list(queries.values()), object).repeat(counts),
        "docno": documents,
        "rank": np.arange(len(topics)) - offsets_of(counts)[:-1].repeat(counts),
        "score": np.fromiter(chain.from_iterable(each.values() for each in ranked), np.float64),
        "query_id": topics,
        "doc_id": documents,
    }
    return pd.DataFrame({name: pd.Series(own, dtype=own.dtype) for name, own in columns.items()})


def _ranked(results: Results) -> Results:
    scores = list(results.values())
    if all(map(gt, scores, scores[1:])):
        return results
    return without_ties([(document, results[document]) for document in trec_order(results)])


def measures_frame(report: Json) -> pd.DataFrame:
    """Make a row for each system of a report that has `per_topic`, as `pt.Experiment` does."""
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
