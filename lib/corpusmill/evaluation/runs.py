"""Run files: TREC's `topic Q0 document rank score tag`, and MS MARCO's `qid pid rank`."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.errors import InputError
from corpusmill.evaluation import columns
from corpusmill.evaluation.columns import Places, number
from corpusmill.evaluation.ids import escape
from corpusmill.evaluation.in_memory import Rows, Source, document_rows, is_file

Results = dict[str, float]
"""The score of each document that was retrieved for one topic."""

_TREC = {"topic": 0, "document": 2, "score": 4}
_THREE_COLUMNS = {"topic": 0, "document": 1, "rank or score": 2}
_LEAST_STEP = np.float32(1e-30)
"""The step from 0 to the next number is subnormal, and some libraries flush those to 0."""


def _places(cells: Sequence[str]) -> Places | None:
    """As in trec_eval, the rank and whatever follows the score count for nothing."""
    if len(cells) == 3 and number(cells[2]) is not None:
        return _THREE_COLUMNS
    fits = len(cells) >= 5 and number(cells[3]) is not None and number(cells[4]) is not None
    return _TREC if fits else None


_FORM = columns.Form(
    "a run",
    "rows all of `topic Q0 document rank score tag` or all of `qid pid rank`, "
    "or a header such as `qid docid score`",
    {
        "topic": columns.TOPIC_NAMES,
        "document": columns.DOCUMENT_NAMES,
        "score": ("score", "sim", "similarity"),
        "rank": ("rank",),
    },
    _places,
    needs_one_of=("score", "rank"),
)


def read_run(source: Source, endpoint: str | None = None, name: str = "run") -> dict[str, Results]:
    """`name` is what messages call a run that is no file."""
    if not is_file(source):
        return _results(name, document_rows(source, name, _FORM.names, ("score", "rank")))
    location = os.fspath(source)
    rows = columns.read_columns(location, _FORM, endpoint).rows
    return _results(location, (columns.located(location, row) for row in rows))


def _results(location: str, rows: Rows) -> dict[str, Results]:
    run: dict[str, Results] = {}
    for where, row in rows:
        topic, document = row["topic"], row["document"]
        cell = row.get("score", row.get("rank", row.get("rank or score")))
        if cell is None:
            raise InputError(f"{location}: no column is named score or rank")
        if (value := number(cell)) is None:
            raise InputError(f"{where}: expected a score such as 1234.5, and found {cell[:40]!r}")
        results = run.setdefault(topic, {})
        if document in results:
            raise InputError(f"{where}: topic {topic!r} lists {document!r} twice")
        results[document] = value
    if not run:
        raise InputError(f"{location} holds no results")
    if "score" in row or ("rank" not in row and not _holds_ranks(location, run)):
        return run
    return {topic: {name: -rank for name, rank in ranks.items()} for topic, ranks in run.items()}


def _holds_ranks(location: str, run: dict[str, Results]) -> bool:
    """Whether an unnamed third column is a rank, which counts up from 0 or 1, or else a score."""
    values = [value for results in run.values() for value in results.values()]
    could_be_ranks = min(values) in (0, 1) and all(map(float.is_integer, values))
    rising = all(a < b for results in run.values() for a, b in pairwise(results.values()))
    if could_be_ranks and rising and len(values) > len(run):
        return True
    if not could_be_ranks and (not rising or len(values) == len(run)):
        return False
    topic, results = max(run.items(), key=lambda item: len(item[1]))
    least, most = min(results, key=results.__getitem__), max(results, key=results.__getitem__)
    raise InputError(
        f"{location}: the third column may be a rank, which puts {least!r} first for topic "
        f"{topic!r}, or a score, which puts {most!r} first. "
        "Add a header such as `qid docid rank` or `qid docid score`."
    )


def single_precision(score: float) -> float:
    """Evaluators that read scores in single precision must see the same ties as others."""
    return float(str(np.float32(score)))


def single_precisions(scores: Array) -> list[float]:
    """As `single_precision`, for many."""
    digits = to_arrow(scores.astype(np.float32)).cast(pa.string())
    return to_numpy(digits.cast(pa.float64())).tolist()


def without_ties(ranked: Iterable[tuple[str, float]]) -> Results:
    """Lower each single-precision score just enough that sorting by score gives this order."""
    results: Results = {}
    last = math.inf
    for document, score in ranked:
        if score >= last:
            above = np.float32(last)
            score = single_precision(float(above - max(np.spacing(abs(above)), _LEAST_STEP)))
        results[document] = last = score
    return results


def run_lines(topic: str, results: Mapping[str, float], tag: str) -> bytes:
    start, end = escape(topic), escape(tag)
    return "".join(
        f"{start} Q0 {escape(document)} {rank} {score!r} {end}\n"
        for rank, (document, score) in enumerate(results.items(), 1)
    ).encode()


def trec_order(results: Mapping[str, float]) -> list[str]:
    """trec_eval sorts by score, and equal scores by id as written, both descending."""
    keyed = zip(results.values(), map(escape, results), results, strict=True)
    return [name for _, _, name in sorted(keyed, reverse=True)]
