import pyarrow as pa
import pytest

from corpusmill.text.stages.tokenize import _looks_like_lines


@pytest.mark.parametrize(
    ("line_end", "expected"),
    [
        ("\n", True),
        (")\n", True),
        (".\n", False),
        ('?" \r\n', False),
        ("\n\t\n", False),
        (" ", False),
    ],
)
def test_lines_that_end_no_sentence_are_noticed(line_end, expected):
    assert _looks_like_lines(pa.array([f"some words{line_end}" * 5])) == expected
