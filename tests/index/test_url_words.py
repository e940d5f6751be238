import pyarrow as pa
import pytest

from corpusmill.index.url_words import addresses, is_entry_page, sites, url_texts


@pytest.mark.parametrize(
    ("address", "site", "words", "is_entry"),
    [
        ("https://WWW.Tea.example", "tea.example", "Tea example", True),
        ("http://ann:secret@tea.example/green/", "tea.example", "tea example green", True),
        ("https://a.example/docs/Index.HTML", "a.example", "a example docs", True),
        ("https://a.example/index.php?title=Tea", "a.example", "a example title Tea", False),
        ("https://a.example/go?to=/", "a.example", "a example go to", False),
        ("https://a.example/genindex.html", "a.example", "a example genindex", False),
        ("https://a.example/caf%C3%A9-%FF", "a.example", "a example café \ufffd", False),
        ("util/XMLHashMap.html", "", "util XMLHashMap XML Hash Map", False),
        ("app/pg_dump.md", "", "app pg_dump pg dump", False),
        ("a/index.en.html", "", "a index en", True),
        ("a/index.html.pt-BR", "", "a index html pt BR", True),
        ("index.html", "", "", True),
        ("", "", "", False),
    ],
)
def test_what_an_address_says(address, site, words, is_entry):
    given = pa.array([address])
    assert sites(given).to_pylist() == [site]
    assert url_texts(given)[0].as_py().split() == words.split()
    assert is_entry_page(given).tolist() == [is_entry]


def test_an_id_is_an_address_only_if_it_looks_like_one():
    ids = pa.array(["MED-10", "a/b.html", "https://a.example/", "7", "c.html"])
    urls = pa.array([None, None, None, "https://b.example/", ""])
    expected = ["", "a/b.html", "https://a.example/", "https://b.example/", "c.html"]
    assert addresses(ids, urls).to_pylist() == expected
