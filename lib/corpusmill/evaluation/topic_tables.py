"""Topics in delimited text: below a header, after an id, before their answers, or bare."""

import re
from collections.abc import Iterator, Sequence

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import named_places
from corpusmill.evaluation.files import note_heading
from corpusmill.evaluation.ids import id_pattern
from corpusmill.evaluation.topic_records import NAMES, Entry, named_entry
from corpusmill.io.delimited import (
    HEADER_WITHIN,
    Header,
    Line,
    Row,
    Rows,
    Unclosed,
    count_layouts,
    find_header,
    split,
)

_ANSWERS = re.compile(r"""\[\s*(u?['"].*['"])?\s*\]""")
"""A list as Python or JSON spells it."""
_ID = re.compile(r"[\w.#:/-]+", re.ASCII)
_NUMBERED_ID = re.compile(r"(?=[\w.#-]*\d)[\w.#-]+")


def table_entries(location: str, lines: list[Line]) -> Iterator[Entry]:
    """Try each layout in turn, from the one that a file shows most clearly to bare queries."""
    sample = [line for _, line in lines[:HEADER_WITHIN]]
    if header := find_header(sample, lambda header: _is_header(header, sample)):
        return _entries(lines[header.index + 1 :], header.separator, header.names)
    for (separator, names), count in count_layouts(sample, _with_answers, "\t,;|").most_common(1):
        if count * 2 >= len(sample):
            first = _first_question(lines)
            return _entries(_below_headings(location, lines, first), separator, names)
    for separator in "\t,;|: ":
        fitting = [_starts_with_id(line, separator) for _, line in lines]
        if sum(fitting) * 2 >= len(lines) > 0:
            _refuse_questions_as_ids(location, lines, separator)
            first = _first_topic(lines, separator, fitting)
            return _entries(_below_headings(location, lines, first), separator, ("id", "text"))
    if lines and "title" in named_places([lines[0][1]], NAMES):
        lines = lines[1:]
    return (Entry(number, {"title": line}) for number, line in lines)


def _is_header(header: Header, lines: list[str]) -> bool:
    """A header names two columns, or starts with the query's and has no ids below that."""
    places = named_places(header.names, NAMES)
    if header.separator == " ":
        return len(places) == len(header.names) == 2
    if len(places) == 1 and header.index == places.get("title") == 0 and len(header.names) > 1:
        return not any(_NUMBERED_ID.fullmatch(split(line, header.separator)[0]) for line in lines)
    return len(places) > 1


def _below_headings(location: str, lines: list[Line], headings: int) -> list[Line]:
    for line in lines[:headings]:
        note_heading(location, line)
    return lines[headings:]


def _with_answers(cells: list[str]) -> tuple[str, ...] | None:
    """Name the columns of a row that has a question and a list of answers, as those of DPR do."""
    names = ["answers" if _ANSWERS.fullmatch(cell) else "" for cell in cells]
    others = [at for at, cell in enumerate(cells) if cell and not names[at]]
    if others and _ID.fullmatch(cells[others[0]]):
        names[others.pop(0)] = "id"
    if "answers" not in names or not others:
        return None
    names[others[0]] = "question"
    return tuple(names)


def _is_question(text: str) -> bool:
    return len(text.split()) > 2 or text.endswith(("?", "\uff1f"))


def _first_question(lines: list[Line]) -> int:
    """Count the headings. A question right above the first full row has only lost its answers."""
    first = next(at for at, (_, line) in enumerate(lines) if "[" in line)
    while first and lines[first - 1][0] == lines[first][0] - 1:
        if not _is_question(lines[first - 1][1]):
            break
        first -= 1
    return first


def _starts_with_id(line: str, separator: str) -> bool:
    """Marks other than a tab occur within queries, so the id before one must have a digit."""
    if separator == "\t":
        return "\t" in line
    return bool(re.match(rf'\s*"?{_NUMBERED_ID.pattern}"? *[{separator}]', line))


def _refuse_questions_as_ids(location: str, lines: list[Line], separator: str) -> None:
    rows = [(number, split(line, separator)) for number, line in lines if separator in line]
    doubtful = [(at, cells) for at, cells in rows if len(cells) > 1 and _is_question(cells[0])]
    if len(doubtful) * 2 > len(rows):
        number, (first, second, *_) = doubtful[0]
        raise InputError(
            f"{location} line {number}: {first[:60]!r} may be a question with the answer "
            f"{second[:60]!r}, or the id of the query {second[:60]!r}. "
            "Add a header: `question` and `answer`, or `id` and `query`."
        )


def _first_topic(lines: list[Line], separator: str, fitting: list[bool]) -> int:
    """Count the headings. Taking one for a topic, or the reverse, would shift every position."""
    numbered = [line.partition(separator)[0].strip().isdigit() for _, line in lines]
    if len(lines) > 2 and all(numbered[1:]) and re.fullmatch(r"\D+\t[^\d\s]+", lines[0][1]):
        return 1  # a header in other words
    whole = [
        fits and any(split(line, separator)[1:])
        for fits, (_, line) in zip(fitting, lines, strict=True)
    ]
    above = lines[: whole.index(True) + 1 if any(whole) else 1]
    starts = [id_pattern(re.split(r"[\s,;|:]", line.strip())[0]) for _, line in above]
    return starts.index(starts[-1])


def _entries(lines: list[Line], separator: str, names: Sequence[str]) -> Iterator[Entry]:
    for number, cells in _rows(lines, separator, len(names)):
        if [cell.strip() for cell in cells] == list(names):  # joined files repeat the header
            continue
        if len(cells) == 1 and len(cells[0].split()) > 1:
            yield Entry(number, {})
        else:
            yield named_entry(number, dict(zip(names, cells, strict=False)))


def _rows(lines: list[Line], separator: str, width: int) -> Iterator[Row]:
    """Separators beyond the last column belong to its text.

    Quotes in a query may mark a phrase, or be left open. Between tabs they are therefore text,
    unless the file shows that its writer quotes cells.
    """
    if separator in ": ":
        yield from ((number, line.strip().split(separator, width - 1)) for number, line in lines)
        return
    texts = dict(lines)
    is_quoted = separator != "\t" or any(re.search(r'^"|""|\\"', line) for _, line in lines)

    def is_row(line: str) -> bool:
        is_full = line.count(separator) >= width - 1
        return is_full and _starts_with_id(line, separator)

    rows: Rows[Row] = Rows(lines, separator, width, is_row=is_row)
    for row in rows:
        number, cells = (row.line, []) if isinstance(row, Unclosed) else row
        plain = texts[number].split(separator)
        if not any("\n" in cell or "\t" in cell for cell in cells):
            has_quoted_cell = any(cell.lstrip().startswith('"') for cell in plain[:width])
            if not (cells and is_quoted and has_quoted_cell):
                cells = plain
        if any(cells[width:]):
            cells[width - 1] = separator.join(cells[width - 1 :]).rstrip(separator)
        yield number, cells[:width]
