import gzip

import pytest

from corpusmill.errors import InputError
from corpusmill.graph.seed_list import read_seed_list
from corpusmill.ingest.files.listing import one_file
from tests.support.roots import write_files


@pytest.fixture
def read(tmp_path):
    return lambda name, content: read_seed_list(
        one_file(str(write_files(tmp_path, {name: content}) / name), None)
    )


@pytest.mark.parametrize(
    ("line", "host"),
    [
        ("WWW.Example.ORG.", "www.example.org"),
        ("HTTPS://ann@Example.org:8443/a,b;c?d=1#top", "example.org"),
        ('"https://example.org/52.1,13.4"', "example.org"),
        ("example.org/news  # checked, in May", "example.org"),
        ("//example.org:80", "example.org"),
        ("Bücher.example", "xn--bcher-kva.example"),
        ("10.0.0.1", "10.0.0.1"),
        ("http://[::1]:80/", "[::1]"),
        ("intranet", "intranet"),
    ],
)
def test_a_host_is_spelled_as_in_the_graph(read, line, host):
    assert read("seeds.txt", line).weights == {host: 1}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("seeds.txt", "a.org 0.5\nb.org\n"),
        ("seeds.txt", "\ufeff#Trusted\r\n\r\n a.org\t0,5 # half\r\n#c.org\r\nb.org\t\r\n"),
        ("seeds.txt", "host\tweight\r\na.org\t.5\r\nb.org\t1".encode("utf-16")),
        ("seeds.txt", "https://a.org/,0.5\nhttps://b.org/x, 1\n"),
        ("seeds.txt", "host   weight\na.org  5e-1\nb.org\n"),
        ("seeds.txt", "Hosts\na.org 0.25\nhttp://A.org/x 0.5\nb.org\nb.org\n"),
        ("seeds.txt.gz", gzip.compress(b"a.org,0.5\nb.org,\n")),
        ("seeds.csv", 'https://a.org/x,0.5\n"https://b.org/1,2",1\n,\n'),
        ("seeds.csv", "sep=;\nSeed hosts of May;;\nNote;Weight;URL\nx, y;0,5;a.org\n;;b.org\n"),
        ("seeds.csv", "id,domain,weight\n1,a.org,0.5\nid,domain,weight\n2,b.org,1\n"),
        ("seeds.csv", "host,note,weight\na.org,the #1 site,0.5\nb.org,,1 # or 2, perhaps\n"),
        ("seeds.tsv", "\thost\tweight\n0\ta.org\t0.5\n1\tb.org\t1\n"),
    ],
)
def test_as_people_save_them(read, name, content):
    seeds = read(name, content)
    assert (seeds.weights, seeds.unused_columns) == ({"a.org": 0.5, "b.org": 1}, [])


def test_a_column_of_another_name_is_no_weight(read):
    seeds = read("top.csv", "rank,domain\n1,a.org\n2,b.org\n")
    assert (seeds.weights, seeds.unused_columns) == ({"a.org": 1, "b.org": 1}, ["rank"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# none yet\nhost\n", "lists no host"),
        ("a.org\n*.b.org\n", r"line 2: '\*.b.org' is no host"),
        ("1,a.org\n", "line 1: '1,a.org' is no host"),
        ("a.org b.org\n", "line 1: the weight 'b.org' is not plainly a number"),
        ("a.org\t1,000\n", "the weight '1,000' is not plainly a number"),
        ("a.org 1e999\n", "not plainly a number"),
        ("a.org\t#DIV/0!\n", "the weight '#DIV/0!' is not"),
        ("a.org -1\n", "the weight -1 is negative"),
        ("a.org,2,news\n", "more than a host and a weight"),
        ("host,weight\na.org,0,5\n", "line 2: .* more columns than the header"),
        ("https://a.org/52.1,13.4\n", "a weight, or in a part of the URL"),
        ("bücher.example".encode("cp1252"), "line 1: not UTF-8"),
    ],
)
def test_what_is_in_doubt_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read("seeds.txt", content)
