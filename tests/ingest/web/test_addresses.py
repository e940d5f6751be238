import string
from itertools import product

import pyarrow as pa
import pytest

from corpusmill.ingest.web.robots import read_robots
from corpusmill.ingest.web.url_variants import variant_keys
from corpusmill.ingest.web.urls import normal_url


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("http://a.example/q?b=2&a=1", "https://www.a.example/q?a=1&b=2&utm_id=3", True),
        ("http://a.example", "https://a.example./index.php", True),
        ("http://bücher.example/é", "http://xn--bcher-kva.example/%c3%a9", True),
        ("http://a.example/q?a=1&a=2", "http://a.example/q?a=2&a=1", False),
        ("http://a.example/q?sid=1", "http://a.example/q?sid=2", False),
        ("http://a.example/a%2Fb", "http://a.example/a/b", False),
        ("http://a.example/Tea", "http://a.example/tea", False),
        ("http://a.example:8080/", "http://a.example/", False),
        ("http://a.example/reindex.html", "http://a.example/re", False),
    ],
)
def test_variants(first, second, alike):
    keys = variant_keys(pa.array([first, second])).to_pylist()
    assert all(keys)
    assert (keys[0] == keys[1]) == alike


def test_every_escape_has_one_spelling():
    unreserved = string.ascii_letters + string.digits + "-._~"
    for first, second in product(string.hexdigits, repeat=2):
        character = chr(int(first + second, 16))
        expected = character if character in unreserved else f"%{first}{second}".upper()
        assert normal_url(f"http://a.example/x%{first}{second}") == f"http://a.example/x{expected}"


def test_other_ids_have_no_variants():
    assert variant_keys(pa.array(["tea", "a.example/", "http://[", None])).null_count == 4


@pytest.mark.parametrize(
    ("value", "noindex"),
    [
        ("NOINDEX,FOLLOW", True),
        ("unavailable_after: 25 Jun 2010 15:00:00 PST, noindex", True),
        ("max-image-preview:none", False),
        ("otherbot: noindex", False),
        ("index, noimageindex", False),
    ],
)
def test_robots_rules(value, noindex):
    assert read_robots([value]).noindex == noindex
