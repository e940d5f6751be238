import sys
import unicodedata

import pytest

from corpusmill.cli.printing import escape_control_chars, table


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2J", r"\x1b[2J"),
        ("a\r\n\tb\0", r"a\r\n\tb\x00"),
        ("\x9b31m", r"\x9b31m"),
        ("\u202etxt.exe", r"\u202etxt.exe"),
        ("name\udcff", r"name\udcff"),
        ("café 北京 👩\u200d🔬 a\\b", "café 北京 👩\u200d🔬 a\\b"),
    ],
)
def test_control_characters_are_shown_as_escapes(text, shown):
    assert escape_control_chars(text) == shown


def test_no_control_or_line_separator_is_left():
    shown = escape_control_chars("".join(map(chr, range(sys.maxunicode + 1))))
    assert not set(map(unicodedata.category, shown)) & {"Cc", "Cs", "Zl", "Zp"}


def test_numbers_align_right_and_text_left():
    rows = [{"id": "a\nb", "df": 1234567, "idf": 1 / 3}, {"id": ["x", "\a"], "df": 2, "idf": None}]
    assert list(table(rows)) == [
        r"id             df       idf",
        r"a\nb    1,234,567  0.333333",
        r"x \x07          2         -",
    ]


def test_a_long_cell_is_not_cut():
    assert list(table([{"id": "x" * 200}])) == ["id", "x" * 200]


def test_no_rows():
    assert list(table([])) == ["none"]
