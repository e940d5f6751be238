"""Scoring word vectors on files of similarity judgments and of analogies."""

import logging
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.evaluation.columns import number
from corpusmill.evaluation.files import read_lines
from corpusmill.io.delimited import HEADER_WITHIN, count_layouts, is_filler, split
from corpusmill.store.records import Json
from corpusmill.vectors.keyed_vectors import KeyedVectors, unit

_SEPARATORS = "\t;,| "
_WHAT = "two words and a score, or the four words of an analogy, on each line"
_COSINES_AT_ONCE = 1 << 24

Layout = tuple[tuple[int, ...], int | None]
"""The columns of the words, and that of the score if there is one."""

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class Row:
    words: tuple[str, ...]
    score: float | None
    """None for an analogy."""
    section: str = ""


def _score(cell: str) -> float | None:
    return number(cell.replace(",", ".")) if any(map(str.isdigit, cell)) else None


def _layout(cells: list[str]) -> Layout | None:
    """A row number before the words, and further columns after a score, are passed over."""
    filled = [at for at, cell in enumerate(cells) if cell]
    numeric = [_score(cells[at]) is not None for at in filled]
    if len(filled) == 4 and (not any(numeric[2:]) or all(numeric)):
        return tuple(filled), None
    if len(filled) > 3 and cells[filled[0]].isdigit() and not any(numeric[1:3]):
        filled, numeric = filled[1:], numeric[1:]
    if len(filled) == 4 and not any(numeric):
        return tuple(filled), None
    return (tuple(filled[:2]), filled[numeric.index(True, 2)]) if any(numeric[2:]) else None


def _row(cells: list[str], layout: Layout, section: str) -> Row | None:
    indices, score_column = layout
    words = tuple(cells[at] for at in indices if at < len(cells) and cells[at])
    if len(words) < len(indices):
        return None
    if score_column is None:
        return None if any(cells[indices[-1] + 1 :]) else Row(words, None, section)
    score = _score(cells[score_column]) if score_column < len(cells) else None
    return None if score is None else Row(words, score, section)


def read_rows(location: str, endpoint: str | None = None) -> list[Row]:
    """The commonest separator and layout decide. Lines above the first such row are headings."""
    lines = [line for line in read_lines(location, _WHAT, endpoint) if not is_filler(line[1])]
    sample = [line for _, line in lines[:HEADER_WITHIN] if not line.startswith(":")]
    forms = count_layouts(sample, _layout, _SEPARATORS)
    if not forms:
        found = f" line {lines[0][0]}: found {lines[0][1][:80]!r}" if lines else " is empty"
        raise InputError(f"{location}{found}; expected {_WHAT}")
    separator, best = max(forms, key=forms.__getitem__)
    rows, headings = [], set()
    section = ""
    for at, line in lines:
        if line.lstrip(' "').startswith(":"):
            section = line.strip(' \t,;|":')
        elif row := _row(split(line, separator), best, section):
            rows.append(row)
        elif not rows:
            log.warning("%s line %d is taken for a heading: %r", location, at, line[:80])
            headings.add(line)
        elif line not in headings:
            expected = "four words" if best[1] is None else "two words and a score"
            raise InputError(f"{location} line {at}: expected {expected}, and found {line[:80]!r}")
    if not rows:
        raise InputError(f"{location} has only names of sections; expected {_WHAT}")
    return rows


def evaluate_file(keyed: KeyedVectors, location: str, limit: int, endpoint: str | None) -> Json:
    rows = read_rows(location, endpoint)
    found = _analogies(keyed, rows, limit) if rows[0].score is None else _similarity(keyed, rows)
    return found | {"total": len(rows), "coverage": found["covered"] / len(rows)}


def _similarity(keyed: KeyedVectors, rows: list[Row]) -> Json:
    from scipy.stats import spearmanr

    vectors, known = keyed.vectors([word for row in rows for word in row.words])
    covered = known.reshape(-1, 2).all(axis=1)
    pairs = unit(vectors).reshape(len(rows), 2, -1)
    cosines = (pairs[:, 0] * pairs[:, 1]).sum(axis=1)[covered]
    judged = np.array([row.score for row in rows])[covered]
    varied = len(set(cosines)) > 1 and len(set(judged)) > 1
    score = float(spearmanr(cosines, judged).statistic) if varied else None
    return {"measure": "spearman", "score": score, "covered": int(covered.sum())}


def _analogies(keyed: KeyedVectors, rows: list[Row], limit: int) -> Json:
    """Answer among the `limit` commonest words. An analogy with any other word is not covered."""
    candidates = keyed.rows_by_rank()[:limit]
    indices = np.full(keyed.stored.rows + 1, -1)
    indices[candidates] = np.arange(len(candidates))
    asked = indices[[[keyed.row_of(word) for word in row.words] for row in rows]]
    covered = (asked >= 0).all(axis=1)
    vectors = unit(keyed.at(candidates))
    right = np.zeros(len(rows), bool)
    batches = int(covered.sum()) * len(vectors) // _COSINES_AT_ONCE + 1
    for batch in np.array_split(np.flatnonzero(covered), batches):
        a, b, c, answer = asked[batch].T
        cosines = (vectors[b] - vectors[a] + vectors[c]) @ vectors.T
        np.put_along_axis(cosines, asked[batch, :3], -np.inf, axis=1)
        right[batch] = cosines.argmax(axis=1) == answer

    def accuracy(among: Array) -> Json:
        count = int((covered & among).sum())
        return {"score": int(right[among].sum()) / count if count else None, "covered": count}

    names = np.array([row.section for row in rows])
    sections = {str(name): accuracy(names == name) for name in dict.fromkeys(names) if name}
    return {"measure": "accuracy", **accuracy(np.ones(len(rows), bool)), "sections": sections}
