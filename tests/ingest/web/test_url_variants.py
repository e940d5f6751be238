import pyarrow as pa
import pytest

from corpusmill.ingest.web.url_variants import variant_keys


@pytest.mark.parametrize(
    ("first", "second", "same_page"),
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
def test_variants(first, second, same_page):
    keys = variant_keys(pa.array([first, second])).to_pylist()
    assert all(keys)
    assert (keys[0] == keys[1]) == same_page


def test_other_ids_have_no_variants():
    assert variant_keys(pa.array(["tea", "a.example/", "http://[", None])).null_count == 4
