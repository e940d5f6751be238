import pytest

from corpusmill.io.delimited import Header, Rows, Unclosed, count_layouts, find_header, split


def rows(text, width=2, **options):
    return list(Rows(enumerate(text.split("\n"), 1), ",", width, **options))


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        (r'1,"He said \"yes\", then left"', ["1", 'He said "yes", then left']),
        (r'1,"He said ""yes"", then left"', ["1", 'He said "yes", then left']),
        (r'"C:\dir\",2', ["C:\\dir\\", "2"]),
        (r'"a\",b",2', ['a",b', "2"]),
        (r'"a\""b",2', [r"a\"b", "2"]),
        (r'\\host\,"\"\\"', ["\\\\host\\", '"\\']),
        (' "a, b"  , "" ,c', ["a, b", "", "c"]),
        ('"open,5" disk', ['"open', '5" disk']),
    ],
)
def test_cells_of_a_line(line, cells):
    assert split(line, ",") == cells
    if "open" not in line:
        assert rows(line, len(cells)) == [(1, cells)]


def test_white_space_knows_no_quoting():
    assert split(' "a \t b" ', " ") == ['"a', 'b"']


def test_a_row_has_the_number_of_its_first_line():
    assert rows('1,"a\n\nb"\n2,"open\n3,c') == [
        (1, ["1", "a\n\nb"]),
        Unclosed(4, '2,"open', False),
        (5, ["3", "c"]),
    ]


@pytest.mark.parametrize(
    ("later", "first"), [(r'"\"c\""', r"a,\b"), ('"""c"""', r"a,\\b"), ("c", r"a,\\b")]
)
def test_later_rows_show_how_an_earlier_one_is_escaped(later, first):
    assert rows(rf'1,"a,\\b"{chr(10)}2,{later}')[0] == (1, ["1", first])


def test_joined_files_may_change_the_rule():
    lines = [r'1,"\"a\" b"', r'2,"C:\a,\"', '3,"""c"""', r'4,"\"d\" e"']
    texts = [cells[1] for _, cells in rows("\n".join(lines))]
    assert texts == ['"a" b', "C:\\a,\\", '"c"', '"d" e']


def test_a_gap_is_passed_on_and_ends_a_cell():
    found = list(Rows([(1, '1,"a\\'), "gap", (3, "3,c")], ",", 2))
    assert found == [Unclosed(1, '1,"a\\', False), "gap", (3, ["3", "c"])]


def test_the_search_for_a_closing_quote_is_limited():
    assert rows('1,"abc\ndefgh"', max_row_bytes=10)[0] == Unclosed(1, '1,"abc', True)


def test_the_header_is_the_first_of_the_widest():
    lines = ["text", "the text of all pages", "id;text", "text;id"]
    assert find_header(lines, lambda found: "text" in found.names) == Header(2, ";", ("id", "text"))
    assert find_header(lines, lambda found: False) is None


def test_layouts_are_counted_under_each_separator():
    counts = count_layouts(["a;b,c", "d;e"], lambda cells: len(cells) if cells[1:] else None)
    assert counts == {(";", 2): 2, (",", 2): 1}
