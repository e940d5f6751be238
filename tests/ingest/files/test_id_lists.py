import gzip

import pytest

from corpusmill.errors import InputError
from corpusmill.ingest.files.id_lists import read_ids
from corpusmill.ingest.files.listing import one_file


@pytest.fixture
def ids_in(write):
    def read(name, content):
        file = one_file(write(name, content), None)
        return [id for ids in read_ids(file) for id in ids.to_pylist()]

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ids.txt", "007\nWashington, D.C.\n"),
        ("ids.txt", "\ufeff 007 \r\n\r\nWashington, D.C.\t"),
        ("ids.txt", "007\r\nWashington, D.C.".encode("utf-16")),
        ("ids.txt.gz", gzip.compress(b"007\nWashington, D.C.\n")),
        ("ids.csv", '007,\n,\n"Washington, D.C.",\n'),
        ("ids.csv", '```csv\nsep=,\n# Withdrawn, May\n007\n\ufeff"Washington, D.C."\n```\n'),
        ("ids.CSV", '"007";;\n""\n"Washington, D.C.";;\n'),
    ],
)
def test_as_people_save_them(ids_in, name, content):
    assert ids_in(name, content) == ["007", "Washington, D.C."]


def test_quotes_within_an_id_stay(ids_in):
    assert ids_in("ids", '"Al" and "Bo"\n"a ""b"""\n') == ['"Al" and "Bo"', 'a "b"']


def test_quotes_as_spark_and_excel_write_them(ids_in):
    lines = [r'"a \"b\", c"', r'"C:\a,b\"', r"\\host\a", '" a "', '"# 1"', "#2"]
    expected = ['a "b", c', "C:\\a,b\\", r"\\host\a", " a ", "# 1", "#2"]
    assert ids_in("ids.csv", "\n".join(lines)) == expected


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("ids.csv", "a\nb,spam\n", "line 2: 'b,spam' has several columns"),
        ("ids.csv", '"a";"spam"\n', "line 1: .* has several columns"),
        ("ids.txt", "a\tspam\n", "line 1: .* has several columns"),
        ("ids.txt", "a\nb\n".encode("utf-16-le"), "ids.txt is UTF-16.* Save the file as UTF-8"),
        ("ids.txt", "a\nb\n".encode("utf-16")[:-1], "ids.txt line .*damaged.*utf-16"),
        ("ids.txt", "a\ncafé\n".encode("cp1252"), "line 2: not UTF-8"),
        ("ids.gz", gzip.compress(b"a\nb\n")[:12], "line 1: the file is damaged"),
    ],
)
def test_what_would_delete_nothing_is_refused(ids_in, name, content, named):
    with pytest.raises(InputError, match=named):
        ids_in(name, content)
