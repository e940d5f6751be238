"""Scoring word vectors on files of similarity judgments and of analogies."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from corpusmill.errors import InputError
from corpusmill.evaluation.columns import HEADER_WITHIN, is_filler, number, split
from corpusmill.evaluation.files import read_lines
from corpusmill.store.arrays import Array
from corpusmill.store.records import Json
from corpusmill.vectors.space import Space, unit

_SEPARATORS = ("\t", ";", ",", "|", " ")
_WHAT = "two words and a score, or the four words of an analogy, on each line"
_COSINES_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Row:
    words: tuple[str, ...]
    score: float | None
    """None for an analogy."""
    section: str = ""


def _row(line: str, separator: str) -> tuple[tuple[str, ...], float | None] | None:
    """A row number before a pair, and further columns after its score, are passed over."""
    cells = list(filter(None, split(line, separator)))
    numbers = [number(cell.replace(",", ".")) if cell[-1].isdigit() else None for cell in cells]
    start = int(len(cells) > 3 and cells[0].isdigit() and numbers[1:3] == [None, None])
    if len(cells) == 4 and (numbers[2:] == [None, None] or None not in numbers):
        return tuple(cells), None
    scores = [value for value in numbers[start + 2 :] if value is not None]
    return (tuple(cells[start : start + 2]), scores[0]) if scores else None


def read_rows(location: str) -> list[Row]:
    """The commonest separator and kind of row decide. Lines above the first such are headings."""
    lines = [(at, line) for at, line in read_lines(location, _WHAT) if not is_filler(line)]
    kinds = Counter(
        (separator, len(row[0]))
        for separator in _SEPARATORS
        for _, line in lines[:HEADER_WITHIN]
        if not line.startswith(":") and (row := _row(line, separator))
    )
    if not kinds:
        found = f" line {lines[0][0]}: found {lines[0][1][:80]!r}" if lines else " is empty"
        raise InputError(f"{location}{found}; expected {_WHAT}")
    (separator, size), rows, section, headings = max(kinds, key=kinds.__getitem__), [], "", set()
    for at, line in lines:
        if line.lstrip(' "').startswith(":"):
            section = line.strip(' \t,;|":')
        elif (row := _row(line, separator)) and len(row[0]) == size:
            rows.append(Row(*row, section))
        elif not rows:
            headings.add(line)
        elif line not in headings:
            wanted = "two words and a score" if size == 2 else "four words"
            raise InputError(f"{location} line {at}: expected {wanted}, and found {line[:80]!r}")
    return rows


def evaluate_file(space: Space, location: str, limit: int) -> Json:
    rows = read_rows(location)
    found = _analogies(space, rows, limit) if rows[0].score is None else _similarity(space, rows)
    return found | {"total": len(rows), "coverage": found["covered"] / len(rows)}


def _similarity(space: Space, rows: list[Row]) -> Json:
    from scipy.stats import spearmanr

    vectors, known = space.vectors([word for row in rows for word in row.words])
    covered, pairs = known.reshape(-1, 2).all(axis=1), unit(vectors).reshape(len(rows), 2, -1)
    cosines = (pairs[:, 0] * pairs[:, 1]).sum(axis=1)[covered]
    judged = np.array([row.score for row in rows])[covered]
    varied = len(set(cosines)) > 1 and len(set(judged)) > 1
    score = float(spearmanr(cosines, judged).statistic) if varied else None
    return {"measure": "spearman", "score": score, "covered": int(covered.sum())}


def _analogies(space: Space, rows: list[Row], limit: int) -> Json:
    """Among the `limit` commonest words. An analogy with any other word is not covered."""
    candidates = np.argsort(space.stored.array("rank"))[:limit]
    places = np.full(space.stored.rows + 1, -1)
    places[candidates] = np.arange(len(candidates))
    asked = places[[[space.row_of(word) for word in row.words] for row in rows]]
    covered, vectors = (asked >= 0).all(axis=1), unit(space.at(candidates))
    right, wanted = np.zeros(len(rows), bool), np.flatnonzero(covered)
    for some in np.array_split(wanted, len(wanted) * len(vectors) // _COSINES_AT_ONCE + 1):
        a, b, c, answer = asked[some].T
        cosines = (vectors[b] - vectors[a] + vectors[c]) @ vectors.T
        np.put_along_axis(cosines, asked[some, :3], -np.inf, axis=1)
        right[some] = cosines.argmax(axis=1) == answer

    def accuracy(among: Array) -> Json:
        count = int((covered & among).sum())
        return {"score": int(right[among].sum()) / count if count else None, "covered": count}

    names = np.array([row.section for row in rows])
    sections = {str(name): accuracy(names == name) for name in dict.fromkeys(names) if name}
    return {"measure": "accuracy", **accuracy(np.ones(len(rows), bool)), "sections": sections}
