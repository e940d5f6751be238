"""Matrix Market, Parquet, and the formats that are refused by name."""

import gzip
import json

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import io, sparse

from corpusmill.errors import InputError
from corpusmill.ingest.settings import InputSettings
from tests.ingest.edge_lists import links_in, splits_of


@pytest.mark.parametrize("segment_bytes", [300, 1 << 30])
@pytest.mark.parametrize(
    ("field", "symmetry"),
    [
        ("real", "general"),
        ("real", "symmetric"),
        ("integer", "skew-symmetric"),
        ("complex", "hermitian"),
        ("complex", "skew-symmetric"),
        ("pattern", "general"),
        ("pattern", "symmetric"),
    ],
)
def test_matrix_market_equals_scipy(tmp_path, rng, field, symmetry, segment_bytes):
    dense = rng.integers(1, 9, (30, 30)) * (rng.random((30, 30)) < 0.3)
    dense = dense * {"real": 0.125, "complex": 3 + 4j}.get(field, 1)
    dense = {
        "general": dense,
        "symmetric": dense + dense.T,
        "skew-symmetric": dense - dense.T,
        "hermitian": dense + dense.conj().T,
    }[symmetry]
    path = tmp_path / "g.mtx"
    io.mmwrite(path, sparse.coo_array(dense), "two\nlines", field, symmetry=symmetry)
    found = sorted(links_in(path, segment_bytes), key=lambda link: (int(link[0]), int(link[1])))
    assert [[int(end) - 1 for end in link[:2]] for link in found] == np.argwhere(dense).tolist()
    values = dense[dense != 0]
    weights = {"pattern": [], "complex": np.abs(values)}.get(field, values)
    assert [weight for link in found for weight in link[2:]] == pytest.approx(weights)


BANNER = "%%MatrixMarket matrix coordinate pattern general\n"


def test_matrix_market_reversed_compressed_and_cut_off(write):
    content = gzip.compress(f"{BANNER}%note\n3 3 3\n1 2\n3 1\n".encode())
    *links, reject = links_in(write("g.gz", content), reversed=True)
    assert links == [("2", "1"), ("1", "3")]
    assert reject == "6: the file is damaged from here on: its size line promises 3 entries"


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (f"{BANNER}2 3 1\n1 3\n", "one node or two"),
        (f"{BANNER}1 3\n", "size line"),
        ("%%MatrixMarket matrix coordinate\n", "banner"),
        ("3 3 1\n1 2 1\n", "no banner"),
    ],
)
def test_matrix_market_that_is_no_graph(write, content, problem):
    with pytest.raises(InputError, match=problem):
        links_in(write("g.mtx", content))


@pytest.fixture
def parquet(tmp_path):
    def parquet(columns, **settings):
        pq.write_table(pa.table(columns), tmp_path / "rows")
        return links_in(tmp_path / "rows", **settings)

    return parquet


@pytest.mark.parametrize(
    "kind",
    [pa.int8(), pa.uint64(), pa.float64(), pa.decimal128(22), pa.string(), pa.large_string()],
)
def test_parquet_ids(parquet, kind):
    sources, targets = (pa.array(ids).cast(kind) for ids in ([1, None, 2], [2, 3, 10]))
    found = parquet({"note": ["x"] * 3, "dst": targets, "src": sources})
    assert found == [("1", "2"), ("2", "10"), "2: src is null, which is no id"]


def test_parquet_values(parquet):
    assert parquet({"a": [2**62 + 1], "b": ["é"]}, reversed=True) == [("é", str(2**62 + 1))]
    *links, reject = parquet({"a": [1, 2, 3], "weight": [0.5, None, np.nan], "b": [4, 5, 6]})
    assert links == [("1", "4", 0.5), ("2", "5", 1)]
    assert reject.startswith("3: the weight 'nan'")
    assert parquet({"a": [1.5, 2.0**60, 1], "b": ["x", "y", ""]}) == [
        "1: a is 1.5, which is no id",
        f"2: a is {2.0**60}, which is no id",
        "3: b is '', which is no id",
    ]


@pytest.mark.parametrize("index", [pd.Index([7, 3]), pd.Index([7, 3], name="nr"), None])
def test_parquet_of_pandas(tmp_path, index):
    frame = pd.DataFrame({"fan": pd.Categorical(["a", "b"]), "idol": ["b", "c"]}, index=index)
    frame.to_parquet(tmp_path / "e.parquet")
    assert links_in(tmp_path / "e.parquet") == [("a", "b"), ("b", "c")]


@pytest.mark.parametrize(
    ("columns", "problem"),
    [
        ({"a": [1], "b": [2], "c": [3]}, "among the columns a, b, c"),
        ({"src": [1], "dst": [[2]]}, "explode"),
    ],
)
def test_parquet_without_two_ends(parquet, columns, problem):
    with pytest.raises(InputError, match=problem):
        parquet(columns)


def test_parquet_is_cut_among_tasks(tmp_path):
    path, targets = tmp_path / "rows", [*range(1, 2000), None]
    pq.write_table(pa.table({"from": range(2000), "to": targets}), path, row_group_size=100)
    splits = splits_of(path, 4000, InputSettings())
    assert len(splits) > 2
    assert not any(split.by_lines for split in splits)
    *links, reject = links_in(path, 4000)
    assert links == [(str(at), str(at + 1)) for at in range(1999)]
    assert reject.startswith("2000: to is null")
    path.write_bytes(path.read_bytes()[:-20])
    assert "damaged" in links_in(path)[0]


def _saved(save):
    def write(graph, path):
        with open(path, "wb") as file:
            save(file, nx.to_scipy_sparse_array(graph))

    return write


@pytest.mark.parametrize(
    ("name", "write_graph"),
    [
        ("GraphML", nx.write_graphml),
        ("GEXF", nx.write_gexf),
        ("GML", nx.write_gml),
        ("Pajek", nx.write_pajek),
        ("graph6", nx.write_graph6),
        ("node-link JSON", lambda g, path: path.write_text(json.dumps(nx.node_link_data(g)))),
        ("node-link", lambda g, path: path.write_text(json.dumps(nx.node_link_data(g), indent=1))),
        ("npz", _saved(sparse.save_npz)),
        ("array format", _saved(lambda file, matrix: io.mmwrite(file, matrix.toarray()))),
        ("Feather", lambda g, path: nx.to_pandas_edgelist(g).to_feather(path)),
        ("DOT", lambda _, path: path.write_text("// made\nstrict digraph G {\na -> b;\n}\n")),
        ("DIMACS", lambda _, path: path.write_text("c roads\np sp 2 1\na 1 2 7\n")),
    ],
)
def test_other_formats_are_named(tmp_path, name, write_graph):
    write_graph(nx.path_graph(4), tmp_path / "g")
    with pytest.raises(InputError, match=name):
        links_in(tmp_path / "g")


def test_webgraph_is_named(write):
    for name, content in [("a.graph", b"\x91\0\xa4"), ("a.properties", "graphclass=it.unimi.x")]:
        with pytest.raises(InputError, match="WebGraph BV"):
            links_in(write(name, content))
