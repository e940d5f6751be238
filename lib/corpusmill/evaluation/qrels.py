"""Relevance judgments in TREC, BEIR, TSV and SMART forms."""

import logging
import os
from collections.abc import Sequence

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import Places, Records, parse_number
from corpusmill.evaluation.columns import read_columns
from corpusmill.evaluation.file_kind import DOCUMENT_NAMES, TOPIC_NAMES, FileKind
from corpusmill.evaluation.in_memory import Source, document_rows, is_file

Qrels = dict[str, dict[str, int]]
"""The gain of each judged document of each topic. From 1 up it is relevant."""

_SMART_GAINS = {1: 4, 2: 3, 3: 2, 4: 1, 5: 0, -1: 0}
_LARGEST_GRADE = 100_000
"""trec_eval keeps a counter for every grade up to the largest."""

log = logging.getLogger("corpusmill")


def _places(cells: Sequence[str]) -> Places | None:
    if len(cells) == 2:
        return {"topic": 0, "document": 1}
    if len(cells) not in (3, 4) or parse_number(cells[-1]) is None:
        return None
    if len(cells) == 3:
        return {"topic": 0, "document": 1, "grade": 2}
    return {"topic": 0, "iteration": 1, "document": 2, "grade": 3}


_KIND = FileKind(
    "qrels",
    "rows all of `topic 0 document grade` or all of `topic document grade`",
    {
        "topic": TOPIC_NAMES,
        "document": DOCUMENT_NAMES,
        # `score` is last, since beside any of the others it is a system's.
        "grade": ("relevance", "rel", "grade", "label", "judgment", "judgement", "rating", "score"),
    },
    _places,
    needs_one_of=("grade",),
)


def read_qrels(source: Source, grades: str | None = None, endpoint: str | None = None) -> Qrels:
    """`grades` is `gains` or `smart`. By default it follows from a file, and is else `gains`."""
    if grades not in (None, "gains", "smart"):
        raise InputError(f"grades must be gains or smart, not {grades!r}")
    if is_file(source):
        qrels, grades = _from_file(os.fspath(source), grades, endpoint)
    else:
        qrels = _judgments("qrels", document_rows(source, "qrels", _KIND.names, ("grade",)), grades)
    if grades == "smart":
        return {t: {d: _SMART_GAINS[g] for d, g in judged.items()} for t, judged in qrels.items()}
    return qrels


def _from_file(location: str, grades: str | None, endpoint: str | None) -> tuple[Qrels, str | None]:
    """Return the grades as they are written, and their scale."""
    table = read_columns(location, _KIND, endpoint)
    rows = list(table.records)
    if all(
        "iteration" in r and r["document"] == "0" and not parse_number(r["grade"]) for _, r in rows
    ):
        # SMART's other form, `topic document 0 0`, lists the relevant documents only.
        rows = [
            (where, {"topic": row["topic"], "document": row["iteration"]}) for where, row in rows
        ]
    qrels = _judgments(location, iter(rows), grades)
    if grades is None and not table.has_header and len(rows[0][1]) == 3:
        grades = _guess_scale(location, qrels, table.separator)
    return qrels, grades


def _judgments(name: str, rows: Records, grades: str | None) -> Qrels:
    qrels: Qrels = {}
    for where, row in rows:
        topic, document = row["topic"], row["document"]
        grade = _grade(row.get("grade", "1"), where, grades)
        if (earlier := qrels.setdefault(topic, {}).setdefault(document, grade)) != grade:
            raise InputError(
                f"{where}: conflicting grades for topic {topic!r} and document "
                f"{document!r}: {grade} here and {earlier} earlier"
            )
    if not qrels:
        raise InputError(f"{name} holds no judgments")
    return qrels


def _grade(cell: str, where: str, grades: str | None) -> int:
    value = parse_number(cell)
    if value is None or not value.is_integer() or abs(value) > _LARGEST_GRADE:
        raise InputError(
            f"{where}: a grade must be a whole number up to {_LARGEST_GRADE:,}, not {cell[:40]!r}"
        )
    if grades == "smart" and value not in _SMART_GAINS:
        raise InputError(f"{where}: a SMART grade is 1 to 5 or -1, not {cell}")
    return int(value)


def _guess_scale(location: str, qrels: Qrels, separator: str) -> str:
    """Three bare columns do not say which end is best, so the choice is always announced."""
    used = {grade for judged in qrels.values() for grade in judged.values()}
    if used == {1} or not used <= {-1, 1, 2, 3, 4}:
        return "gains"
    if -1 in used or separator == " ":
        log.warning("%s is read as SMART: grade 1 is best. If not, give --grades gains", location)
        return "smart"
    log.warning("%s is read as gains: grade 1 is least. If not, give --grades smart", location)
    return "gains"
