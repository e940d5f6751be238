"""TREC run files: `topic Q0 document rank score tag`."""

from collections.abc import Mapping, Sequence

from corpusmill.errors import InputError
from corpusmill.evaluation import columns
from corpusmill.evaluation.columns import Places, number
from corpusmill.evaluation.ids import escape, unescape

Results = dict[str, float]
"""The score of each document that was retrieved for one topic."""

_TREC = {"topic": 0, "document": 2, "score": 4}


def _places(cells: Sequence[str]) -> Places | None:
    """As in trec_eval, the rank and whatever follows the score count for nothing."""
    fits = len(cells) >= 5 and number(cells[3]) is not None and number(cells[4]) is not None
    return _TREC if fits else None


_FORM = columns.Form(
    "a run",
    "`topic Q0 document rank score tag`, or a header such as `qid docid score` or `qid docid rank`",
    {
        "topic": columns.TOPIC_NAMES,
        "document": columns.DOCUMENT_NAMES,
        "score": ("score", "sim", "similarity"),
        "rank": ("rank",),
    },
    _places,
    needs_one_of=("score", "rank"),
)


def read_run(location: str, endpoint: str | None = None) -> dict[str, Results]:
    run: dict[str, Results] = {}
    for at, row in columns.read_columns(location, _FORM, endpoint).rows:
        topic, document = unescape(row["topic"]), unescape(row["document"])
        cell = row.get("score") or row.get("rank", "")
        if (value := number(cell)) is None:
            raise InputError(
                f"{location} line {at}: expected a score such as 1234.5, and found {cell[:40]!r}"
            )
        results = run.setdefault(topic, {})
        if document in results:
            raise InputError(f"{location} line {at}: topic {topic!r} lists {document!r} twice")
        results[document] = value if "score" in row else -value
    if not run:
        raise InputError(f"{location} holds no results")
    return run


def run_lines(topic: str, results: Mapping[str, float], tag: str) -> bytes:
    start, end = escape(topic), escape(tag)
    return "".join(
        f"{start} Q0 {escape(document)} {rank} {score!r} {end}\n"
        for rank, (document, score) in enumerate(results.items(), 1)
    ).encode()


def trec_order(results: Mapping[str, float]) -> list[str]:
    """trec_eval sorts by score, and equal scores by id as written, both descending."""
    return sorted(results, key=lambda name: (results[name], escape(name)), reverse=True)
