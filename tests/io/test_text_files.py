import pytest

from corpusmill.errors import InputError
from corpusmill.io.text_files import read_text_file


def test_byte_order_mark_is_dropped(write):
    assert read_text_file(write("words", "\ufeffcafé"), "words", None) == "café"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_named(write, encoding):
    with pytest.raises(InputError, match=r"UTF-16.*Save the file as UTF-8"):
        read_text_file(write("words", "the\nand\n".encode(encoding)), "words", None)
