"""Edge lists as tools write them: the right links, or a refusal that shows both readings."""

import csv
import io

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.errors import InputError
from corpusmill.ingest.edges.layout import TextLayout
from corpusmill.ingest.edges.text import parse_lines
from corpusmill.ingest.files.lines import Lines
from tests.ingest.edge_lists import links_in

NAMED = [("ann", "bob"), ("bob", "cy"), ("cy", "ann"), ("ann", "cy")]
NUMBERED = [("40", "70"), ("70", "12"), ("12", "40"), ("40", "12")]
RING = [(f"n{at}", f"n{(at + 1) % 60}") for at in range(60)]


@pytest.fixture
def edges(write):
    return lambda content, **settings: links_in(write("e.txt", content), **settings)


def listed(rows, mark=","):
    return "".join(mark.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("mark", ",\t; ")
@pytest.mark.parametrize("links", [NAMED, NUMBERED])
@pytest.mark.parametrize("columns", [None, ["source", "target"], ["fan", "idol"]])
@pytest.mark.parametrize("label", [None, "index", False])
def test_pandas_index(edges, mark, links, columns, label):
    frame = pd.DataFrame(links, columns=columns)
    assert edges(frame.to_csv(sep=mark, index_label=label)) == links


def test_pandas_index_of_any_kind(edges):
    frame = pd.DataFrame([(*link, 2.5) for link in NUMBERED], index=[9, 3, 3, 0])
    weighted = [(*link, 2.5) for link in NUMBERED]
    assert edges(frame.to_csv()) == weighted
    assert edges(pd.read_csv(io.StringIO(frame.to_csv())).to_csv()) == weighted
    assert edges(frame.to_csv(), reversed=True) == [(b, a, w) for a, b, w in weighted]
    named = pd.DataFrame(NAMED, columns=["fan", "idol"]).rename_axis("nr")
    assert edges(named.to_csv(), header=True) == NAMED


def test_pandas_index_without_a_header(edges):
    assert edges(pd.DataFrame(NAMED).to_csv(header=False)) == NAMED
    content = pd.DataFrame(NUMBERED).to_csv(header=False)
    for header in (None, False):
        with pytest.raises(InputError, match=r"from 40 to 70, or a link from 0 to 40 of weight 70"):
            edges(content, header=header)
    assert edges("index,source,target\n" + content) == NUMBERED
    assert edges("source,target,weight\n" + content)[0] == ("0", "40", 70)


@pytest.mark.parametrize("content", ["0 1 0.5\n1 2 3\n", "1 2 5\n2 3 7\n", "0 1 5\n0 2 7\n1 2 1\n"])
def test_weighted_numbers_are_no_index(edges, content):
    rows = [line.split() for line in content.splitlines()]
    assert edges(content) == [(a, b, float(weight)) for a, b, weight in rows]


def test_table_of_r(edges):
    content = '"from" "to"\n"1" "New York" "Rome"\n"2" "Rome" "a \\"b\\""\n'
    assert edges(content) == [("New York", "Rome"), ("Rome", 'a "b"')]


def test_integers_that_pandas_made_floats(edges):
    frame = pd.DataFrame({"source": [1, 2, 3], "target": [2, None, 1]})
    with pytest.raises(InputError, match=r"2\.0 may be the node 2"):
        edges(frame.to_csv(index=False))


@pytest.mark.parametrize(
    ("header", "links"),
    [
        ("parent,child", NAMED),
        ("mentor,mentee", NAMED),
        ("userA,userB", NAMED),
        ("u,v", NAMED),
        ("0,1", NAMED),
        ("0,1", NUMBERED),
        ("von,nach", NUMBERED),
        ("von,nach", RING),
        ("von,nach", [("http://a.example/", "http://b.example/")]),
        ("von,nach", [(f"{a}x", f"{b}x") for a in "abcdefgh" for b in "abcdefgh"]),
        ("von,nach,wie", [(*link, "2") for link in NAMED]),
    ],
)
def test_doubtful_header_is_refused_with_both_readings(edges, header, links):
    content, (first, second, *_) = f"{header}\n{listed(links)}", header.split(",")
    with pytest.raises(
        InputError, match=f"columns, or be a link from '{first}' to '{second}'"
    ) as e:
        edges(content)
    assert "links.header=true" in str(e.value)
    assert [link[:2] for link in edges(content, header=True)] == [link[:2] for link in links]
    assert len(edges(content, header=False)) == len(links) + 1


@pytest.mark.parametrize(
    "links",
    [
        [("a", "b")],
        [("a", "b"), ("b", "c"), ("c", "a")],
        [("a", "b"), ("c", "d")],
        [("0", "1"), ("2", "3")],
        [("Zanzibar", "Quito"), *NAMED, ("Lima", "Oslo")],
        [("x", "y"), ("a", "b"), ("b", "a")],
        [("page_a", "page_b"), ("page_c", "page_d")],
        [("node1", "node2"), ("node2", "node3")],
        [("parent", "child"), ("child", "toy")],
        [("a", "b"), ("from", "to"), ("b", "c")],
        [("m1", "m2"), *RING, ("m3", "m4")],
        [("%C3%85land", "Baltic_Sea"), *RING],
    ],
)
def test_list_without_a_header_needs_no_setting(edges, links):
    assert edges(listed(links, " ")) == links


@pytest.mark.parametrize("first", [("fan", "idol"), ("Zanzibar", "Quito"), ("rare1", "rare2")])
def test_the_only_isolated_link_may_be_a_header(edges, first):
    with pytest.raises(InputError, match=r"links\.header"):
        edges(listed([first, *NAMED], ","))
    assert edges(listed([first, *NAMED], ","), header=False) == [first, *NAMED]


@pytest.mark.parametrize(
    "header", ["follower,followee", "FromNodeId,ToNodeId", "page_id_from,page_id_to", "node1,node2"]
)
def test_usual_headers(edges, header):
    assert edges(f"{header}\n{listed(NAMED)}") == NAMED
    assert edges(2 * f"{header}\n{listed(NAMED)}") == 2 * NAMED


def test_names_that_belong_together(edges):
    assert edges("source,dst,src\ncrawl,b,a\n") == [("a", "b")]
    assert edges("fan,idol,weight\na,b,2\n") == [("a", "b", 2)]


@pytest.mark.parametrize("mark", ",\t ")
@pytest.mark.parametrize("header", [[], [("source", "target")]])
def test_ids_that_start_with_a_hash(edges, mark, header):
    links = [("#red", "#blue"), ("kim", "#red"), ("#blue", "lee"), ("##ing", "C#")]
    content = f"# Tags and people\n#\n{listed(header + links, mark)}# the end\n#end\n"
    assert edges(content) == links


def test_comments_among_numbers(edges):
    assert edges("#Directed graph\n#FromNodeId\tToNodeId\n1\t2\n#2\t3\n3\t1\n") == [
        ("1", "2"),
        ("3", "1"),
    ]


def test_hash_without_a_header_may_be_either(edges):
    assert edges("#source,target\n" + listed(NAMED)) == NAMED
    with pytest.raises(InputError, match=r"line 5: .* a comment, or a link"):
        edges(listed([*NAMED, ("#red", "ann")]))
    *links, reject = edges(listed([*NAMED * 600, ("#red", "ann")]))
    assert links == NAMED * 600
    assert reject.startswith("2401: this may be a comment, or a link")


@pytest.mark.parametrize("mark", " ,\t")
def test_networkx(tmp_path, mark):
    graph, path = nx.DiGraph(), tmp_path / "e"
    graph.add_edge("a", "b", kind="x, y", weight=9, old_weight=3)
    graph.add_edge("a", "c", weight=pd.Series([0.25]).iloc[0])
    graph.add_edge("c", "a")
    graph.add_edge("b", "c", weight=1e-120)
    expected = [(a, b, weight) for a, b, weight in graph.edges(data="weight", default=1)]
    nx.write_edgelist(graph, path, delimiter=mark)
    assert links_in(path) == expected
    nx.write_weighted_edgelist(graph, path, delimiter=mark)
    assert links_in(path) == expected
    nx.write_edgelist(nx.path_graph(3), path, delimiter=mark)
    assert links_in(path) == [("0", "1"), ("1", "2")]


def test_networkx_name_with_a_space_is_not_cut(edges):
    first, second, reject = edges("a b {}\nNew York b {}\nb c {}\n")
    assert (first[:2], second[:2], reject[:2]) == (("a", "b"), ("b", "c"), "2:")


QUOTED = ['say "hi"', '"', 'a", b', '5" disk', "a,b", "c:\\", 'x\\"y,', "p\\\\q,", '"q"']
PAIRS = list(zip(QUOTED, reversed(QUOTED), strict=True))


def test_quotes_of_excel(edges):
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
        frame = pd.DataFrame(PAIRS, columns=["source", "target"])
        assert edges(frame.to_csv(index=False, quoting=quoting)) == PAIRS


@pytest.mark.parametrize("mark", ",\t")
def test_quotes_of_spark(spark, tmp_path, mark):
    frame = spark.createDataFrame(PAIRS, ["src", "dst"]).coalesce(1)
    frame.write.csv(str(tmp_path / "e"), header=True, sep=mark)
    assert links_in(tmp_path / "e") == PAIRS


def test_quotes_of_spark_far_down(edges):
    found = edges(listed(NAMED * 600) + '"a\\", b","\\"c\\""\n')
    assert found[-1] == ('a", b', '"c"')


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(*[st.text('a,"\\', min_size=1, max_size=6)] * 2), min_size=1))
def test_kernel_reads_what_csv_writes(links):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(links)
    (found,) = parse_lines(Lines(1, text.getvalue().encode()), TextLayout(",", 1, 0, 1, 2))
    assert list(zip(found.sources().to_pylist(), found.targets().to_pylist(), strict=True)) == links


def test_cell_of_several_lines_is_never_a_link(edges):
    header, row = "source,target,note\n", 'a,b,"one\ntwo,three"\n'
    with pytest.raises(InputError, match="line 2: a quoted cell is not closed"):
        edges(header + row)
    assert edges(header + "a,b,c\n" * 300 + row)[-1].startswith("302: a quoted cell")


def test_as_spreadsheets_save_it_and_people_paste_it(edges):
    content = pd.DataFrame(NUMBERED).to_csv()
    assert edges(content.replace("\n", ",\n")) == NUMBERED
    assert edges(f"Our links,,\n,,\n{content}") == NUMBERED
    assert edges(f"```csv\n{content}```\n") == NUMBERED
    assert edges("Our links\nfan,idol\na,b\n", header=True) == [("a", "b")]


@pytest.mark.parametrize("weight", ["1,234,567.5", "1.234.567,500", "1\xa0234\xa0567,5"])
def test_weights_with_thousands(edges, weight):
    assert edges(f"a\tb\t{weight}\nb\tc\t0,5\n") == [("a", "b", 1234567.5), ("b", "c", 0.5)]


def test_name_that_occurs_again_far_down_is_an_id(edges):
    links = [("parent", "child"), *NAMED * 100, ("ann", "child")]
    assert edges(listed(links)) == links


def test_header_that_starts_with_a_hash(edges):
    assert edges("#fan,idol\n" + listed(NAMED), header=True) == NAMED
    assert edges("#made by us, in May\nfan,idol\n" + listed(NAMED), header=True) == NAMED


@pytest.mark.parametrize("labels", [list("abc"), range(34), range(300)])
def test_an_adjacency_matrix_is_refused_by_name(edges, labels):
    with pytest.raises(InputError, match="adjacency matrix"):
        edges(pd.DataFrame(1, index=labels, columns=labels).to_csv())
