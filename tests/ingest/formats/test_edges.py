import pytest

from corpusmill.errors import InputError
from tests.ingest.edge_lists import links_in


@pytest.fixture
def edges(write):
    return lambda content, **settings: links_in(write("e.txt", content), **settings)


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("a\tb\na\tc", {}),
        ("\ufeffa,b\r\n\r\na, c\r\n", {}),
        ("# a graph\n% of two links\n a   b\na c\n", {}),
        ('My links\n\n"Target";"Source";Note\nb;a;x\nc;a;y\n', {}),
        ("b a\nc a\n", {"reversed": True}),
        ("page,linked\na,b\na,c\n", {"header": True}),
        ("a b c\nb\n", {"layout": "adjacency"}),
        ("a\tb\na\tc\n".encode("utf-16"), {}),
        ("a\tb\na\tc\n".encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_layouts(edges, content, settings):
    assert edges(content, **settings) == [("a", "b"), ("a", "c")]


@pytest.mark.parametrize("header", ["", "source target weight\n"])
@pytest.mark.parametrize(("mark", "point"), [",.", "\t.", " .", ";,", "\t,", " ,", "|,"])
def test_weights(edges, header, mark, point):
    content = f"{header}a b 0.5\nb c 1250.25\nc a 1.5\n".replace(" ", mark).replace(".", point)
    assert edges(content) == [("a", "b", 0.5), ("b", "c", 1250.25), ("c", "a", 1.5)]


@pytest.mark.parametrize("weight", ["n/a", "NaN", "1,250"])
def test_doubtful_weight_costs_its_line(edges, weight):
    *found, reject = edges(f"a\tb\t{weight}\nb\tc\t1\nc\ta\t2\n")
    assert found == [("b", "c", 1), ("c", "a", 2)]
    assert reject.startswith(f"1: the weight {weight!r}")


def test_bad_lines_say_why(edges):
    found = edges(b"a\tb\nlone\n\tc\n\xe9\td\nc\td\nd\te\n")
    assert found[:3] == [("a", "b"), ("c", "d"), ("d", "e")]
    for reject, why in zip(
        sorted(found[3:]), ["found 1", "empty cell", "input.encoding"], strict=True
    ):
        assert why in reject


def test_words_of_a_header_may_be_ids(edges):
    assert len(edges("of the\nin the\nfrom to\nto be\n")) == 4
    assert edges("from to\n", header=False) == [("from", "to")]
    assert edges("page linked\n", header=True) == []


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("a b c d\nb c\nc a b\n", "links.layout=adjacency"),
        ("page,linked\n1,2\n2,3\n", "links.header"),
        ("a\tb\n".encode("utf-16-le"), "input.encoding"),
    ],
)
def test_doubtful_layout_is_refused(edges, content, advice):
    with pytest.raises(InputError, match=advice):
        edges(content)
