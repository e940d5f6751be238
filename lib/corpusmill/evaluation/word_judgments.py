"""Reading the test sets of word vectors: pairs of words with a similarity, and analogies."""

from dataclasses import dataclass

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import parse_number
from corpusmill.evaluation.files import note_heading, read_lines
from corpusmill.io.delimited import HEADER_WITHIN, count_layouts, is_filler, split

_SEPARATORS = "\t;,| "
_WHAT = "two words and a score, or the four words of an analogy, on each line"

Layout = tuple[tuple[int, ...], int | None]
"""The columns of the words, and that of the score if there is one."""


@dataclass(frozen=True)
class WordJudgment:
    words: tuple[str, ...]
    score: float | None
    """An analogy has none."""
    section: str = ""


def _score(cell: str) -> float | None:
    return parse_number(cell.replace(",", ".")) if any(map(str.isdigit, cell)) else None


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


def _row(cells: list[str], layout: Layout, section: str) -> WordJudgment | None:
    indices, score_column = layout
    words = tuple(cells[at] for at in indices if at < len(cells) and cells[at])
    if len(words) < len(indices):
        return None
    if score_column is None:
        return None if any(cells[indices[-1] + 1 :]) else WordJudgment(words, None, section)
    score = _score(cells[score_column]) if score_column < len(cells) else None
    return None if score is None else WordJudgment(words, score, section)


def read_word_judgments(location: str, endpoint: str | None = None) -> list[WordJudgment]:
    """The commonest separator and layout decide. Lines above the first such row are headings."""
    lines = [line for line in read_lines(location, _WHAT, endpoint) if not is_filler(line[1])]
    sample = [line for _, line in lines[:HEADER_WITHIN] if not line.startswith(":")]
    layouts = count_layouts(sample, _layout, _SEPARATORS)
    if not layouts:
        found = f" line {lines[0][0]}: found {lines[0][1][:80]!r}" if lines else " is empty"
        raise InputError(f"{location}{found}; expected {_WHAT}")
    separator, best = max(layouts, key=layouts.__getitem__)
    rows, headings = [], set()
    section = ""
    for at, line in lines:
        if line.lstrip(' "').startswith(":"):
            section = line.strip(' \t,;|":')
        elif row := _row(split(line, separator), best, section):
            rows.append(row)
        elif not rows:
            note_heading(location, (at, line))
            headings.add(line)
        elif line not in headings:
            expected = "four words" if best[1] is None else "two words and a score"
            raise InputError(f"{location} line {at}: expected {expected}, and found {line[:80]!r}")
    if not rows:
        raise InputError(f"{location} has only names of sections; expected {_WHAT}")
    return rows
