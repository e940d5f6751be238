"""Term statistics and exports, of a root with several segments, replaced rows and deletions."""

import json
import math
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import corpusmill
from corpusmill.cli import main
from corpusmill.index import live_index
from corpusmill.index.exports import matrix
from tests.support.ciff import read_ciff
from tests.support.plain import Plain, words
from tests.support.roots import build_records, demo_records, jsonl, texts, write_files
from tests.support.small_units import small_units, units_of
from tests.system.object_store import KEY, SECRET, ObjectStore

ODD = [
    {"id": "empty", "text": ""},
    {"id": "stop words", "text": "To be or not to be"},
    {"id": 'é "1"', "title": "Ons", "text": "Москва 北京 its being on it, beings " + "tea " * 200},
]
LATER = [{"id": "moon", "title": "Quartz", "text": "Zebra quartz, quartz."}, *texts("zebra tea")]
TF = {
    "raw": lambda tf, length, most: tf,
    "binary": lambda tf, length, most: 1,
    "relative": lambda tf, length, most: tf / length,
    "sublinear": lambda tf, length, most: 1 + math.log(tf),
    "max": lambda tf, length, most: 0.3 + 0.7 * tf / most,
}
IDF = {
    "plain": lambda n, df: math.log(n / df),
    "smoothed": lambda n, df: math.log(n / (df + 1)),
    "none": lambda n, df: 1,
}
NAMES = {"m.npz": "matrix", "m.parquet": "matrix", "i.ciff": "ciff", "i.ciff.gz": "ciff"}


@pytest.fixture(scope="module")
@small_units()
def root(executor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    settings = {"spark.task_memory": "64KB", "spark.partitions": 2, "search.tf_floor": 0.3}
    build_records(executor, folder, [*demo_records(), *ODD], stages="idf", settings=settings)
    write_files(folder, {"later.jsonl": jsonl(LATER), "gone.txt": "sun\n"})
    corpusmill.refresh(
        folder / "root", folder / "later.jsonl", delete=folder / "gone.txt", spark=executor
    )
    return folder / "root"


@pytest.fixture(scope="module")
def corpus(root):
    corpus = corpusmill.open(root)
    assert corpus.status()["segments"] > 2
    assert len(units_of(corpus)) > 1
    return corpus


@pytest.fixture(scope="module")
def plain():
    return Plain(r for r in [*demo_records(), *ODD, *LATER] if r["id"] != "sun")


@pytest.fixture(scope="module")
def counts(plain):
    """For each term that is no stop word, its tf by id."""
    assert {("be", True), ("be", False)} <= plain.frequencies.keys()
    return {term: dict(tf) for (term, stop), tf in sorted(plain.frequencies.items()) if not stop}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in (live_index, matrix):
        monkeypatch.setattr(module, "BATCH_POSTINGS", 300)


def read_npz(path):
    with np.load(path) as archive:
        return sparse.load_npz(path), *(json.loads(archive[f"{n}.json"]) for n in ("ids", "terms"))


def as_ciff(counts, plain):
    terms = {term: (len(tf), sum(tf.values()), tf) for term, tf in counts.items()}
    return terms, {id: length for id, (length, _) in plain.lengths.items()}


@pytest.mark.parametrize("by", ["df", "cf", "idf"])
def test_top_terms(corpus, plain, counts, by):
    names = ("term", "df", "cf", "idf")
    rows = [dict(zip(names, (term, *plain.idf[term, False]), strict=True)) for term in counts]
    best = sorted(rows, key=lambda row: -row[by])[:40]
    assert corpus.top_terms(by, 40)["terms"] == list(map(pytest.approx, best))


def test_information(corpus, plain, counts):
    expected = {
        term: sum(n / plain.lengths[id][0] for id, n in tf.items())
        * plain.idf[term, False][2]
        / len(plain.documents)
        for term, tf in counts.items()
    }
    result = corpus.top_terms("information", 10**6)
    found = {row["term"]: row["information"] for row in result["terms"]}
    assert found == pytest.approx(expected)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert result["mutual_information"] == pytest.approx(sum(expected.values()))
    assert sum(row["share"] for row in result["terms"]) == pytest.approx(1)
    assert corpus.top_terms("information", 3) == result | {"terms": result["terms"][:3]}


def test_keywords(corpus, plain, counts):
    for id in ("tea", "moon", *(record["id"] for record in ODD)):
        scores = {t: tf[id] * plain.idf[t, False][2] for t, tf in counts.items() if id in tf}
        best = sorted(scores, key=lambda term: -scores[term])[:15]
        found = [(row["term"], row["score"]) for row in corpus.keywords(id, 15)]
        assert found == [(term, pytest.approx(scores[term])) for term in best]


@pytest.mark.parametrize("idf", IDF)
@pytest.mark.parametrize("tf", TF)
def test_every_variant_in_both_formats(corpus, plain, counts, tmp_path, tf, idf):
    expected = {
        (id, term): TF[tf](n, *plain.lengths[id]) * IDF[idf](len(plain.documents), len(holders))
        for term, holders in counts.items()
        for id, n in holders.items()
    }
    for name in ("m.npz", "m.parquet"):
        result = corpus.export("matrix", tmp_path / name, tf=tf, idf=idf)
        assert result == {
            "output": str(tmp_path / name),
            "documents": len(plain.documents),
            "terms": len(counts),
            "postings": len(expected),
            "bytes": (tmp_path / name).stat().st_size,
        }
    weights, ids, terms = read_npz(tmp_path / "m.npz")
    assert (sorted(ids), terms) == (sorted(plain.documents), list(counts))
    assert weights.shape == (len(ids), len(terms)) and weights.has_canonical_format
    entries = weights.tocoo()
    triples = [
        (ids[row], terms[column], weight)
        for row, column, weight in zip(*entries.coords, entries.data, strict=True)
    ]
    assert {(id, term): weight for id, term, weight in triples} == pytest.approx(expected)
    assert [tuple(r.values()) for r in pq.read_table(tmp_path / "m.parquet").to_pylist()] == triples


@pytest.mark.parametrize(
    ("tf", "options"),
    [("raw", {}), ("binary", {"binary": True}), ("sublinear", {"sublinear_tf": True})],
)
def test_the_matrix_against_scikit_learn(corpus, plain, tmp_path, tf, options):
    def ours(tf, idf):
        corpus.export("matrix", tmp_path / "m.npz", tf=tf, idf=idf)
        return read_npz(tmp_path / "m.npz")

    def analyze(id):
        terms = map(plain.term, words("\n".join(plain.documents[id])))
        return [term for term, stop in terms if not stop]

    (with_idf, ids, terms), without = ours(tf, "plain"), ours(tf, "none")[0]
    theirs = TfidfVectorizer(analyzer=analyze, smooth_idf=False, norm=None, **options)
    expected = theirs.fit_transform(ids).toarray()
    assert terms == list(theirs.get_feature_names_out())
    np.testing.assert_allclose((with_idf + without).toarray(), expected, rtol=1e-12)  # its idf + 1
    relative = TfidfVectorizer(analyzer=analyze, use_idf=False, norm="l1").fit_transform(ids)
    np.testing.assert_allclose(ours("relative", "none")[0].toarray(), relative.toarray(), 1e-12)


@pytest.mark.parametrize("name", ["i.ciff", "i.ciff.gz"])
def test_ciff(corpus, plain, counts, tmp_path, name):
    corpus.export("ciff", tmp_path / name)
    content = (tmp_path / name).read_bytes()
    header, terms, lengths = read_ciff(content)
    assert content.startswith(b"\x1f\x8b") == name.endswith(".gz")
    assert (terms, lengths) == as_ciff(counts, plain)
    assert (header.version, header.terms, header.documents) == (1, len(terms), len(lengths))
    assert header.tokens == sum(lengths.values())
    assert header.mean_length == header.tokens / header.documents


TOOLKIT = """
import json, sys
from itertools import accumulate
sys.path.insert(0, sys.argv[1])
from ciff_toolkit.read import CiffReader

with CiffReader(sys.argv[2]) as reader:
    lists, records = list(reader.read_postings_lists()), list(reader.read_documents())
ids = {record.docid: record.collection_docid for record in records}
def tf(postings):
    return {ids[n]: p.tf for n, p in zip(accumulate(p.docid for p in postings), postings)}
terms = {each.term: (each.df, each.cf, tf(each.postings)) for each in lists}
print(json.dumps([terms, {record.collection_docid: record.doclength for record in records}]))
"""


@pytest.mark.long
def test_ciff_toolkit_finds_the_same_postings(corpus, plain, counts, tmp_path):
    """It pins an old protobuf, so it gets a folder and a process of its own."""
    install = ["pip", "install", "--quiet", "--target", tmp_path / "toolkit", "ciff-toolkit"]
    subprocess.run([sys.executable, "-m", *install], check=True)
    for name in ("i.ciff", "i.ciff.gz"):
        corpus.export("ciff", tmp_path / name)
        command = [sys.executable, "-S", "-c", TOOLKIT, tmp_path / "toolkit", tmp_path / name]
        found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        assert found == json.loads(json.dumps(as_ciff(counts, plain)))


@pytest.mark.slow
def test_after_compaction_and_down_to_nothing(executor, tmp_path):
    settings = {"refresh.max_shrink": 1, "spark.task_memory": "64KB"}
    records = [{"id": "small", "text": "tea tea milk"}, {"id": "gone", "text": "tea quartz"}]
    records[1]["text"] *= 1000  # so that the two fill a segment of their own
    write_files(tmp_path / "input", {"a.jsonl": jsonl(records)})
    build_records(executor, tmp_path, [*demo_records(), *ODD[:2]], stages="idf", settings=settings)

    def without(ids):
        gone = write_files(tmp_path, {"gone.txt": "\n".join(ids)}) / "gone.txt"
        corpusmill.refresh(tmp_path / "root", delete=gone, spark=executor)
        corpus = corpusmill.open(tmp_path / "root")
        for name, kind in NAMES.items():
            corpus.export(kind, tmp_path / name)
        return corpus, read_ciff((tmp_path / "i.ciff").read_bytes())[1:]

    plain = Plain([*demo_records(), *ODD[:2], records[0]])
    counts = {term: tf for (term, stop), tf in plain.frequencies.items() if not stop}
    (before,) = units_of(corpusmill.open(tmp_path / "root")).values()
    corpus, found = without(["gone"])
    assert found == as_ciff(counts, plain)
    listed = [name for names in units_of(corpus).values() for name in names if name]
    assert len(set(before) - set(listed)) == 1, "the compacted segment has left its unit"
    assert len(listed) == corpus.status()["segments"]

    corpus, found = without(["small", *(record["id"] for record in demo_records())])
    assert found == ({}, {"empty": 0, "stop words": 0})
    assert read_npz(tmp_path / "m.npz")[0].shape == (2, 0)
    assert pq.read_table(tmp_path / "m.parquet").num_rows == 0
    assert corpus.top_terms("information") == {"terms": [], "mutual_information": 0}


@pytest.mark.parametrize("name", NAMES)
def test_only_an_export_is_overwritten(corpus, tmp_path, name):
    output = tmp_path / name
    assert corpus.export(NAMES[name], output) == corpus.export(NAMES[name], output)
    np.savez(tmp_path / "own.npz", data=[1])
    pq.write_table(pa.table({"id": ["a"]}), tmp_path / "own.parquet")
    own = [(tmp_path / f"own.{ending}").read_bytes() for ending in ("npz", "parquet")]
    for content in (*own, b"Exported by corpusmill, I think", b"\x1f\x8b broken"):
        output.write_bytes(content)
        with pytest.raises(corpusmill.InputError, match="exists, and is no "):
            corpus.export(NAMES[name], output)
        assert output.read_bytes() == content


def test_to_object_storage(root, corpus, tmp_path, monkeypatch):
    environment = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
    for name, value in (environment | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)
    with ObjectStore().running() as store:
        store.put("out", {"own.ciff": b"a thesis"})
        reaching = corpusmill.open(root, settings={"storage.endpoint": store.endpoint})
        for name in [*NAMES, *NAMES]:
            reaching.export(NAMES[name], f"s3://out/{name}")
        with pytest.raises(corpusmill.InputError, match="exists"):
            reaching.export("ciff", "s3://out/own.ciff")
        with pytest.raises(corpusmill.CorpusmillError, match="cannot write s3://no-bucket"):
            reaching.export("ciff", "s3://no-bucket/i.ciff")
        found = store.contents("out")
    assert found.keys() == {*NAMES, "own.ciff"} and found["own.ciff"] == b"a thesis"
    for name, kind in NAMES.items():
        corpus.export(kind, tmp_path / name)
        assert found[name] == (tmp_path / name).read_bytes()


def run(root, line, *more):
    name, *arguments = line.split()
    return CliRunner().invoke(main, [name, str(root), *arguments, *more])


def test_the_commands(root, corpus, tmp_path, monkeypatch, log):
    monkeypatch.chdir(tmp_path)
    for line, expected, shown in (
        ("top --by information -k 3", corpus.top_terms("information", 3), "I(D;T) = "),
        ("keywords moon", corpus.keywords("moon"), "quartz"),
        (
            "export matrix --output m.npz --tf max",
            corpus.export("matrix", "m.npz", tf="max"),
            "Wrote",
        ),
    ):
        assert json.loads(run(root, line, "--json").stdout) == expected
        assert shown in run(root, line).stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("top --by tf", "Choose from: df, cf, idf, information"),
        ("keywords sun", "no document with the id 'sun'"),
        ("export matrix --output m.csv", ".parquet or .npz"),
        ("export matrix --output m.npz --tf log", "sublinear"),
        ("export matrix --output m.npz --idf smooth", "smoothed"),
        ("export ciff --output i.ciff --tf raw", "do not apply to ciff"),
        ("export ciff --output .", "is a folder"),
    ],
)
def test_bad_arguments(root, tmp_path, monkeypatch, log, line, message):
    monkeypatch.chdir(tmp_path)
    result = run(root, line)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())
