import pyarrow as pa
import pytest

from corpusmill.graph.host_names import domain_of, reverse, reversed_hosts


def test_a_host_has_one_spelling_and_other_text_has_none():
    expected = {
        "http://BÜCHER.example:80/#x": "example.xn--bcher-kva",
        "HTTPS://me:pw@www.Example.org.:8443?a.b": "org.example.www",
        "ftp://a.example\\b.example/": "example.a",
        "http://0x7f.1/": "127.0.0.1",
        "http://[::ffff:1.2.3.4]/": "[::ffff:102:304]",
        "http://[bad": None,
        "http://": None,
        "http://./": None,
        "mailto:me@example.org": None,
        "example.org/page": None,
        "": None,
        None: None,
    }
    assert reversed_hosts(pa.array(list(expected))).to_pylist() == list(expected.values())
    assert reversed_hosts(pa.nulls(2, pa.string())).to_pylist() == [None, None]


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("a.b.example.org", "example.org"),
        ("news.bbc.co.uk", "bbc.co.uk"),
        ("someone.github.io", "github.io"),
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        ("a.b.unlisted", "b.unlisted"),
        *((name, name) for name in ("co.uk", "localhost", "127.0.0.1", "[::1]", "a..b")),
    ],
)
def test_registered_domains(host, domain):
    assert domain_of(host) == domain
    assert reverse(reverse(host)) == host
