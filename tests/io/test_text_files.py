import pytest

from corpusmill.errors import InputError
from corpusmill.io.text_files import read_text_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_gives_the_encoding(write, encoding):
    path = write("words", "\ufeffcafé\r\n🍵".encode(encoding))
    assert read_text_file(path, "words", None) == "café\r\n🍵"


@pytest.mark.parametrize("text", ["the\nand\n", "да\nнет\n"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_mark_is_named(write, encoding, text):
    with pytest.raises(InputError, match=r"words.*UTF-16.*Save the file as UTF-8"):
        read_text_file(write("words", text.encode(encoding)), "words", None)


@pytest.mark.parametrize("end", [b"a", b"\x00\xd8a\x00", b"\x80\xdc"])
def test_damaged_utf16_is_named(write, end):
    with pytest.raises(InputError, match=r"words.*(damaged|not) UTF-16-LE"):
        read_text_file(write("words", "\ufefftea".encode("utf-16-le") + end), "words", None)
