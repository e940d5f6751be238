"""What a refresh does with new, changed and vanished files, and when it refuses."""

import pytest

import corpusmill
from corpusmill.errors import RejectsError
from tests.support.roots import (
    INDEX_TABLES,
    Decoded,
    assert_same,
    build_files,
    build_records,
    jsonl,
    scores,
    stage_stats,
    stages_that,
    texts,
    write_files,
)

NO_SPARK = object()
"""Lent in place of a session, it fails any run that has work to do."""


def documents(**bodies):
    return jsonl({"id": id, "text": text} for id, text in bodies.items())


def live(root):
    return {id: text for id, (_, text) in Decoded(corpusmill.open(root)).documents.items()}


@pytest.fixture
def start(executor, tmp_path):
    def build(files, stages="ingest", **options):
        build_files(executor, tmp_path, files, stages=stages, **options)
        return tmp_path / "root"

    return build


@pytest.fixture
def refresh(executor, tmp_path):
    """Writes files into the remembered input, and ids into a delete list, before it refreshes."""

    def run(files=(), delete=None, **options):
        write_files(tmp_path / "input", dict(files))
        if delete:
            options["delete"] = write_files(tmp_path, {"ids.txt": delete}) / "ids.txt"
        return corpusmill.refresh(tmp_path / "root", **{"spark": executor} | options)

    return run


def test_day_two_equals_a_fresh_build_and_a_replay_does_nothing(executor, tmp_path, start, refresh):
    root = start({"1.jsonl": documents(a="cat", b="dog")}, "idf")
    day = write_files(tmp_path, {"2.jsonl": documents(a="fish", c="bird")}) / "2.jsonl"
    result = refresh(inputs=day, delete="b\n")
    assert result["changes"] == {"added": 1, "replaced": 1, "deleted": 1, "unchanged": 0}

    files = {"all.jsonl": documents(a="fish", c="bird")}
    fresh = build_files(executor, tmp_path / "fresh", files, stages="idf")
    assert_same(Decoded(corpusmill.open(root)), Decoded(fresh), INDEX_TABLES)
    assert corpusmill.open(root).term("cat")["df"] == 0

    replay = refresh(inputs=day, delete="b\n", spark=NO_SPARK)
    assert (replay["published"], replay["snapshot"]) == (False, 2)
    assert replay["changes"] == {"added": 0, "replaced": 0, "deleted": 0, "unchanged": 2}


def test_deleting_a_representative_revives_its_duplicate(start, refresh):
    root = start({"1.jsonl": documents(a="cat", b="cat")}, settings={"duplicates.text": True})
    (representative,) = live(root)
    refresh(delete=representative)
    assert live(root).keys() == {"a", "b"} - {representative}


def test_a_delete_holds_until_there_is_a_new_version(start, refresh):
    root = start({"1.jsonl": documents(a="cat", b="dog")})
    refresh(delete="b", compact=True)
    refresh({"1.jsonl": documents(c="ant", a="cat", b="dog")})
    assert live(root) == {"a": "cat", "c": "ant"}
    refresh({"2.jsonl": documents(b="wolf")})
    assert live(root) == {"a": "cat", "b": "wolf", "c": "ant"}


def test_a_delete_list_among_the_inputs_is_never_a_document(executor, tmp_path, start, refresh):
    root = start({"1.jsonl": documents(a="cat", b="dog")})
    ids = write_files(tmp_path / "input", {"gone.txt": "b\n"}) / "gone.txt"
    corpusmill.refresh(root, delete=ids, spark=executor)
    assert not refresh(spark=NO_SPARK)["published"]
    assert live(root) == {"a": "cat"}


def test_a_links_file_replaces_its_own_edges(tmp_path, start, refresh):
    write_files(tmp_path, {"one.tsv": "a\tb\nb\tc\n", "two.tsv": "c\ta\n"})
    links = [tmp_path / "one.tsv", tmp_path / "two.tsv"]
    root = start({"1.jsonl": documents(a="cat", b="dog", c="ant")}, "graph", links=links)
    write_files(tmp_path, {"one.tsv": "a\tc\n"})
    refresh(links=links[0])
    assert Decoded(corpusmill.open(root)).edges.keys() == {("a", "c"), ("c", "a")}


def test_vanished_files_go_only_when_pruned_and_not_too_many(tmp_path, start, refresh):
    root = start({"1.jsonl": documents(a="cat"), "2.jsonl": documents(b="dog", c="ant")})
    (tmp_path / "input" / "2.jsonl").unlink()
    assert not refresh(spark=NO_SPARK)["published"]
    with pytest.raises(RejectsError, match="2 of 3 documents would go"):
        refresh(prune=True)
    assert len(live(root)) == 3
    assert corpusmill.open(root).status()["last_run"]["exit_code"] == 3

    assert refresh(prune=True, allow_shrink=True)["changes"]["deleted"] == 2
    (tmp_path / "input" / "1.jsonl").unlink()
    with pytest.raises(RejectsError, match="1 of 1 documents would go"):
        refresh(prune=True)
    assert live(root) == {"a": "cat"}


def test_rejects_are_judged_on_the_new_files_alone(tmp_path, start, refresh):
    root = start({"1.jsonl": jsonl(texts(*["cat"] * 500))})
    with pytest.raises(RejectsError, match="1 of 2 records"):
        refresh({"2.jsonl": documents(a="dog") + b"{broken\n"})
    corpusmill.gc(root, keep=1)
    corpus = corpusmill.open(root)
    assert (corpus.status()["snapshot"], corpus.rejects()) == (1, [])
    (reject,) = corpus.rejects(last_run=True)
    assert reject["file"] == str(tmp_path / "input" / "2.jsonl")

    assert refresh({"2.jsonl": documents(a="dog")})["documents"] == 501
    assert corpusmill.open(root).rejects(last_run=True) == []


def test_stages_left_out_fall_behind_and_catch_up(start, refresh):
    root = start({"1.jsonl": documents(a="green tea")}, "idf,ngrams")
    refresh({"2.jsonl": documents(b="green tea too")}, stages="idf", compact=True)
    corpusmill.gc(root, keep=1)
    corpus = corpusmill.open(root)
    assert corpus.status()["stages"]["ngrams"]["behind"]
    assert (corpus.term("tea")["df"], corpus.ngram("green tea")["count"]) == (2, 1)
    assert corpusmill.verify(root)["problems"] == []

    assert stages_that("built", refresh()) == ["vocabulary", "ngrams"]
    corpus = corpusmill.open(root)
    assert not corpus.status()["stages"]["ngrams"]["behind"]
    assert corpus.ngram("green tea")["count"] == 2


def test_pagerank_starts_warm(executor, tmp_path, start, refresh):
    chain = [{"id": f"p{n}", "text": "page", "links": [f"p{min(n + 1, 58)}"]} for n in range(60)]
    chain[58]["links"], chain[59]["links"] = ["p59"], ["p58"]
    changed = chain[0] | {"links": ["p1", "p2"]}
    options = {"settings": {"pagerank.tolerance": 1e-3}, "stages": "pagerank"}
    root = start({"1.jsonl": jsonl(chain)}, **options)
    refresh({"2.jsonl": jsonl([changed])})
    cold = build_records(executor, tmp_path / "cold", [changed, *chain[1:]], **options)

    warm_steps, cold_steps = (
        stage_stats(at, "pagerank")["iterations"] for at in (root, tmp_path / "cold" / "root")
    )
    assert warm_steps < cold_steps
    warm = scores(corpusmill.open(root).ranks(k=None))
    distance = sum(abs(warm[id] - rank) for id, rank in scores(cold.ranks(k=None)).items())
    assert distance <= 2 * 0.85 / 0.15 * 1e-3


def test_segments_stay_few(start, refresh):
    root = start({"0.jsonl": documents(d0="cat")}, settings={"refresh.small_segments": 2})
    for day in range(1, 5):
        refresh({f"{day}.jsonl": documents(**{f"d{day}": "cat"})})
        assert len(set(corpusmill.open(root).table("documents")["segment"].to_pylist())) <= 2
    assert len(live(root)) == 5


def test_a_build_keeps_what_refreshes_did(executor, tmp_path, start, refresh):
    root = start({"1.jsonl": documents(a="cat", b="dog")})
    day = write_files(tmp_path, {"2.jsonl": documents(c="ant")}) / "2.jsonl"
    refresh(inputs=day, delete="b")
    day.unlink()
    corpusmill.build(out=root, stages="idf", spark=executor)
    assert live(root) == {"a": "cat", "c": "ant"}
    assert [corpusmill.open(root).term(word)["df"] for word in ("ant", "dog")] == [1, 0]
