"""Reading runs: TREC's `topic Q0 document rank score tag`, MS MARCO's `qid pid rank`, tables."""

import os
from collections.abc import Sequence
from itertools import pairwise

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import Places, Records, parse_number
from corpusmill.evaluation.columns import read_columns
from corpusmill.evaluation.file_kind import DOCUMENT_NAMES, TOPIC_NAMES, FileKind
from corpusmill.evaluation.files import read_lines
from corpusmill.evaluation.in_memory import Source, document_rows, is_file
from corpusmill.evaluation.runs import Results
from corpusmill.io.outputs import existing_bytes

_TREC = {"topic": 0, "document": 2, "score": 4}
_THREE_COLUMNS = {"topic": 0, "document": 1, "rank or score": 2}


def _places(cells: Sequence[str]) -> Places | None:
    """As in trec_eval, the rank and whatever follows the score count for nothing."""
    if len(cells) == 3 and parse_number(cells[2]) is not None:
        return _THREE_COLUMNS
    fits = (
        len(cells) >= 5
        and parse_number(cells[3]) is not None
        and parse_number(cells[4]) is not None
    )
    return _TREC if fits else None


_KIND = FileKind(
    "a run",
    "rows all of `topic Q0 document rank score tag` or all of `qid pid rank`, "
    "or a header such as `qid docid score`",
    {
        "topic": TOPIC_NAMES,
        "document": DOCUMENT_NAMES,
        "score": ("score", "sim", "similarity"),
        "rank": ("rank",),
    },
    _places,
    needs_one_of=("score", "rank"),
)


def read_run(source: Source, endpoint: str | None = None, name: str = "run") -> dict[str, Results]:
    """`name` is what messages call a run that is no file."""
    if not is_file(source):
        return _results(name, document_rows(source, name, _KIND.names, ("score", "rank")))
    location = os.fspath(source)
    return _results(location, read_columns(location, _KIND, endpoint).records)


def _results(location: str, rows: Records) -> dict[str, Results]:
    run: dict[str, Results] = {}
    for where, row in rows:
        topic, document = row["topic"], row["document"]
        cell = row.get("score", row.get("rank", row.get("rank or score")))
        if cell is None:
            raise InputError(f"{location}: no column is named score or rank")
        if (value := parse_number(cell)) is None:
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


def refuse_unless_run(location: str, endpoint: str | None) -> None:
    """A slip in the name of the output must not cost someone their qrels or notes."""
    if existing_bytes(location, endpoint):
        rows = (line.split() for _, line in read_lines(location, "a run to replace", endpoint))
        cells = next(filter(None, rows), [])
        if cells and (len(cells) != 6 or cells[1] != "Q0"):
            raise InputError(f"{location} is not a run, and would be overwritten. Write elsewhere.")
