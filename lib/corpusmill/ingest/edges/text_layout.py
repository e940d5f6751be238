"""The layout of an edge list. Where two readings fit, it is refused with both."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, pairwise

from corpusmill.errors import InputError
from corpusmill.ingest.edges import first_row
from corpusmill.ingest.edges.column_names import named_ends, named_weight
from corpusmill.ingest.edges.edge_scan import HashRows
from corpusmill.ingest.edges.first_row import counts_from, is_number
from corpusmill.ingest.edges.layout import SEPARATOR_NAMES, TextLayout
from corpusmill.ingest.edges.sample import EXAMINED, Sample, cells_of, sample_of, usual_width, width
from corpusmill.ingest.edges.text import HASH_DOUBT, UNCLOSED_QUOTE
from corpusmill.ingest.settings import LinkSettings
from corpusmill.io import delimited
from corpusmill.io.delimited import Line, Row

_ENOUGH_FOR_AN_INDEX = 10
"""So many rising numbers may be an index although they do not count from 0."""


def text_layout(location: str, lines: list[Line], links: LinkSettings) -> TextLayout:
    """Find the layout from the first lines that are neither blank nor plainly comments."""
    sample = sample_of(lines[:EXAMINED], links.header is not False)
    _refuse_cells_of_several_lines(location, lines[:EXAMINED], sample)
    header, rows = _header_and_rows(location, sample, lines[EXAMINED:], links)
    if header:
        hash_rows, first_line = HashRows.EDGES, header[0] + 1
        rows = sorted(rows + [r for r in sample.hash_rows if r[0] > header[0] and width(r[1]) > 1])
    else:
        hash_rows = _hash_rows(location, sample, links)
        if hash_rows == HashRows.EDGES:
            rows = sorted(rows + [row for row in sample.hash_rows if not _is_remark(row[1])])
        first_line = rows[0][0] if rows else 1

    names = header[1] if header else []
    _refuse_adjacency_matrix(location, [header, *rows] if header else rows)
    layout = TextLayout(sample.separator, first_line, 0, 1, 0, hash_rows=hash_rows)
    if sample.header:
        layout = replace(_by_names(layout, names, rows), header=dict(lines)[sample.header[0]])
    elif links.layout == "edges":
        layout = _by_position(location, layout, names, rows)
    if links.reversed and not sample.header:
        layout = replace(
            layout, source_column=layout.target_column, target_column=layout.source_column
        )
    if links.layout == "adjacency":
        source, target = (1, 0) if layout.source_column > layout.target_column else (0, 1)
        layout = TextLayout(sample.separator, first_line, source, target, 0, hash_rows=hash_rows)
    elif sample.has_attributes and layout.weight_column < 0:
        at = usual_width(rows)
        layout = replace(layout, columns=at + 1, weight_column=at, weight_form="attributes")
    if layout.columns:
        _refuse_ids_as_floats(location, layout, rows)
    escapes = any(_escapes_a_quote(text, sample.separator) for _, text in lines)
    return replace(layout, backslash_escapes=escapes)


def _header_and_rows(
    location: str, sample: Sample, further: list[Line], links: LinkSettings
) -> tuple[Row | None, list[Row]]:
    """Find a header with the usual names, or else one of any names, and the rows below it."""
    if sample.header:
        return sample.header, sample.rows
    if links.header and (header := _hashed_header(sample)):
        return header, sample.rows
    below_title = list(dropwhile(lambda row: width(row[1]) < 2, sample.rows))
    further_cells = (cells_of(text, sample.separator) for _, text in further)
    if below_title and _starts_with_header(location, below_title, further_cells, links):
        return below_title[0], below_title[1:]
    return None, sample.rows


def _refuse_adjacency_matrix(location: str, rows: list[Row]) -> None:
    """The rows of such a matrix are labelled as its columns are, and hold numbers."""
    first, *below = [cells for _, cells in rows] or [[]]
    labels = first[1:] if first[:1] == [""] else first
    if len(labels) < 3 or len(below) != min(len(labels), max(len(below), EXAMINED // 2)):
        return
    if all(
        cells[0] == label and len(cells) == len(labels) + 1 and all(map(is_number, cells[1:]))
        for label, cells in zip(labels, below, strict=False)
    ):
        raise InputError(
            f"{location} may be an adjacency matrix, with a row and a column for each node. Write "
            "it as an edge list, such as networkx's `write_edgelist` gives. If it is one, name its "
            "columns `source`, `target` and `weight`."
        )


def _escapes_a_quote(line: str, separator: str) -> bool:
    """Whether a cell with a quote is written neither as it is, nor as Excel writes it."""
    if '\\"' not in line:
        return False
    cells = [cell for cell in cells_of(line, separator) if '"' in cell]
    return any(cell not in line and cell.replace('"', '""') not in line for cell in cells)


def _refuse_cells_of_several_lines(location: str, lines: list[Line], sample: Sample) -> None:
    """Tasks cut a file at any line end, so each would take a part of such a cell for a link."""
    texts = dict(lines)
    columns = len(sample.header[1]) if sample.header else usual_width(sample.rows)
    for row in delimited.Rows[None](lines, sample.separator, columns):
        if isinstance(row, tuple) and '"' in texts[row[0]] and "\n" in "".join(row[1]):
            raise InputError(f"{location} line {row[0]}: {UNCLOSED_QUOTE}")


def _hashed_header(sample: Sample) -> Row | None:
    """A first row such as `#fan,idol`. Between spaces, it could be any comment of two words."""
    rows = sorted(sample.rows + sample.hash_rows)
    if sample.separator == " " or not sample.hash_rows or rows[0] != sample.hash_rows[0]:
        return None
    names = rows[0][1]
    return rows[0] if width(names) == usual_width(rows) and " " not in "".join(names) else None


def _starts_with_header(
    location: str, examined: list[Row], further: Iterator[list[str]], links: LinkSettings
) -> bool:
    if links.header is not None:
        return links.header
    (number, first), *rest = examined
    first, rows = first[: width(first)], [cells for _, cells in rest]
    if first_row.is_surely_header(first, rows):
        return True
    if not first_row.may_be_header(first, rows):
        return False
    rows += further
    if first_row.may_be_header(first, rows):
        raise InputError(
            f"{location} line {number}: {first[:6]} may name the columns, or be a link from "
            f"{first[0]!r} to {first[1]!r}; neither occurs in the next {len(rows):,} rows. Set "
            "links.header=true if it names the columns, or links.header=false if it is a link."
        )
    return False


def _is_remark(cells: list[str]) -> bool:
    """Whether a row that starts with `#` is one word, or a header made into a comment."""
    return width(cells) < 2 or bool(named_ends([cell.lstrip("#") for cell in cells]))


def _hash_rows(location: str, sample: Sample, links: LinkSettings) -> HashRows:
    """Without a header, ids are known to start with `#` if a target does."""
    rows = sample.rows + sample.hash_rows
    if any(re.match(r"#+[^#]", cell) for _, cells in rows for cell in cells[1:2]):
        return HashRows.EDGES
    if sample.rows and all(is_number(cells[0]) for _, cells in sample.rows):
        return HashRows.COMMENTS
    columns = usual_width(sample.rows)
    for number, cells in sample.hash_rows:
        if not _is_remark(cells) and (links.layout == "adjacency" or width(cells) == columns):
            raise InputError(f"{location} line {number}: {cells[:6]} {HASH_DOUBT}")
    return HashRows.DOUBTFUL


def _with_unnamed_index(names: list[str], rows: list[Row]) -> list[str]:
    """Put an empty name first, if each row has a rising number before the named columns."""
    labels = [cells[0] for _, cells in rows if len(cells) == width(cells) == len(names) + 1]
    has_index = names and rows and len(labels) == len(rows) and _rise(labels)
    return ["", *names] if has_index else names


def _rise(cells: list[str]) -> bool:
    is_whole = all(cell.isdecimal() and len(cell) < 20 for cell in cells)
    return is_whole and all(a < b for a, b in pairwise(map(int, cells)))


def _by_names(layout: TextLayout, names: list[str], rows: list[Row]) -> TextLayout:
    names = _with_unnamed_index(names, rows)
    source, target = named_ends(names) or (0, 1)
    return replace(
        layout,
        source_column=source,
        target_column=target,
        columns=len(names),
        weight_column=named_weight(names),
    )


def _by_position(
    location: str, layout: TextLayout, names: list[str], rows: list[Row]
) -> TextLayout:
    """The ends are the first two columns after any index."""
    names = _with_unnamed_index(names[: width(names)], rows)
    index, weight = first_row.index_columns(names), named_weight(names)
    if not index and weight != 2 and _starts_with_index(location, layout.separator, rows):
        index = 1
    layout = replace(layout, source_column=index, target_column=index + 1)
    if weight == index + 2:
        return replace(layout, columns=len(names), weight_column=weight)
    columns = _columns(location, layout.separator, [(n, cells[index:]) for n, cells in rows])
    if weight < index + 2:
        weight = index + 2 if columns > 2 else -1
    return replace(layout, columns=index + columns, weight_column=weight)


def _starts_with_index(location: str, separator: str, rows: list[Row]) -> bool:
    """Whether the first column is an index. If it may be a source too, the file is refused."""
    rows = [(number, cells) for number, cells in rows if len(cells) > 2]
    labels, seconds, thirds = ([cells[at] for _, cells in rows] for at in range(3))
    if len(rows) < 2 or not _rise(labels):
        return False
    is_counter = counts_from(labels) == 0 or len(rows) >= _ENOUGH_FOR_AN_INDEX
    if not any(map(is_number, seconds + thirds)):
        return is_counter or not set(seconds).isdisjoint(thirds)
    if is_counter and all(cell.isdecimal() for cell in filter(None, thirds)) and any(thirds):
        number, (label, second, third, *rest) = rows[0]
        indexed, weighted = (
            separator.join([*names, *["other"] * len(rest)])
            for names in (["index", "source", "target"], ["source", "target", "weight"])
        )
        raise InputError(
            f"{location} line {number}: the first column counts up, so this is row {label} of a "
            f"pandas index, with a link from {second} to {third}, or a link from {label} to "
            f"{second} of weight {third}. Add the header {indexed!r} or {weighted!r}. For an "
            "adjacency list set links.layout=adjacency."
        )
    return False


def _columns(location: str, separator: str, rows: list[Row]) -> int:
    """Count the columns. Only a number may follow two ids, since anything else may be a target."""
    rows = [(number, cells) for number, cells in rows if any(cells)]
    widths, usual = [width(cells) for _, cells in rows], usual_width(rows)
    thirds = [cells[2] for _, cells in rows if width(cells) > 2]
    has_names = not all(is_number(cells[0]) for _, cells in rows)
    are_weights = all(map(is_number, thirds)) and (has_names or not "".join(thirds).isdecimal())
    if usual > 1 and max(widths, default=0) == 3 and are_weights:
        return 3  # networkx leaves out the weight of an edge that has none
    numeric = [width(cells) < 3 or is_number(cells[2]) for _, cells in rows]
    weighted = usual > 2 and 2 * sum(numeric) > len(rows)  # then a bad weight costs its line only
    plain = [w == usual and (weighted or ok) for w, ok in zip(widths, numeric, strict=True)]
    many_wider = sum(w > 2 and not ok for w, ok in zip(widths, plain, strict=True))
    if usual < 2 or many_wider > max(len(rows) // 5, 1 if usual == 2 else 0):
        number, cells = rows[0 if usual < 2 else plain.index(False)]
        raise InputError(
            f"{location} line {number}: expected a source and a target, but "
            f"{SEPARATOR_NAMES[separator]} part it into {[cell[:60] for cell in cells[:6]]}. "
            "For an adjacency list set links.layout=adjacency; "
            "for more columns, add a header that names `source` and `target`."
        )
    return usual


def _refuse_ids_as_floats(location: str, layout: TextLayout, rows: list[Row]) -> None:
    """One missing value makes pandas write a whole column of integers as floats."""
    ends = layout.source_column, layout.target_column
    rows = [row for row in rows if len(row[1]) > max(ends) and all(row[1][at] for at in ends)]
    for whole, other in (ends, ends[::-1]):
        pairs = [f"{cells[whole]} {cells[other]}" for _, cells in rows]
        if pairs and all(re.fullmatch(r"\d+ \d+\.0", pair) for pair in pairs):
            number, cell = rows[0][0], rows[0][1][other]
            raise InputError(
                f"{location} line {number}: {cell} may be the node {cell[:-2]} of the other "
                "column, or another node. Write both columns alike, as with astype('Int64')."
            )
