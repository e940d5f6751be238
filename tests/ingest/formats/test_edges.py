import pytest

from corpusmill.corpus.document import Rejected
from corpusmill.errors import InputError
from corpusmill.ingest.files.listing import list_sources
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.formats.edges import edge_layout, read_edges
from corpusmill.ingest.settings import InputSettings, LinkSettings


@pytest.fixture
def edges(write):
    """Each link as source, target and perhaps weight, then each reject as `LINE: REASON`."""

    def edges(content, encoding="utf-8", **links):
        (file,) = list_sources([], [write("e.txt", content)], None).files
        settings = InputSettings(encoding=encoding)
        layout = edge_layout(file, settings, LinkSettings(**links))
        found, rejects = [], []
        for item in read_edges(Split(file), layout, settings):
            if isinstance(item, Rejected):
                rejects.append(f"{item.position}: {item.reason}")
                continue
            ids = [
                bytes(item.data[a:b]).decode() for a, b in zip(item.starts, item.ends, strict=True)
            ]
            weights = [] if item.weights is None else [item.weights.tolist()]
            found += zip(ids[::2], ids[1::2], *weights, strict=True)
        return found + rejects

    return edges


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
