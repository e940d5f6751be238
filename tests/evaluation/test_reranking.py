"""A user's function that reorders the top of a ranking."""

import ir_measures
import numpy as np
import pytest

from corpusmill import InputError, evaluate, retrieve, search_topics
from corpusmill.evaluation.run_files import read_run
from corpusmill.evaluation.runs import trec_order
from tests.support.roots import build_records

TOPICS = {"1": "water sun"}


def reverse(query, hits):
    return range(len(hits))


@pytest.fixture(scope="module")
def plain(demo_root):
    return retrieve(demo_root, TOPICS)["docno"].tolist()


def test_it_gets_the_query_and_the_top_hits(demo_root, records):
    calls = []

    def record(query, hits):
        calls.append((query, hits))
        return [0.5, 2.5, -1]

    run = retrieve(demo_root, TOPICS | {"2": "zzz"}, rerank=record, rerank_depth=3)
    ((query, hits),) = calls
    first = retrieve(demo_root, TOPICS, depth=3)
    stored = {record["id"]: (record["title"], record["text"]) for record in records}
    assert query == "water sun"
    assert [(hit["title"], hit["text"]) for hit in hits] == [stored[id] for id in first["docno"]]
    assert [hit["score"] for hit in hits] == pytest.approx(first["score"].tolist())
    assert run["score"].tolist()[:5] == [2.5, 0.5, -1, -2, -3]


@pytest.mark.parametrize(
    ("scores", "order"),
    [
        ([1, 2, 3, 4], [3, 2, 1, 0]),
        ([0, 0, 0, 0], [0, 1, 2, 3]),
        ([False, True, False, True], [1, 3, 0, 2]),
        ([1, 1 + 1e-12, 1 - 1e-12, 1 + 2e-12], [3, 1, 0, 2]),
        ([1e-70, 1e-60, 0, 1e-50], [3, 1, 0, 2]),
        ([-1e30, -1e30, 1e30, -1e20], [2, 3, 0, 1]),
        (np.array([[1], [3], [2], [0]], np.float16), [1, 2, 0, 3]),
    ],
)
def test_an_evaluator_sees_the_new_order_and_then_the_rest(
    demo_root, plain, tmp_path, scores, order
):
    expected = [plain[at] for at in order] + plain[4:]
    options = {"rerank": lambda query, hits: scores, "rerank_depth": 4}
    search_topics(demo_root, TOPICS, tmp_path / "run", **options)
    assert len(expected) > 10
    assert trec_order(read_run(tmp_path / "run")["1"]) == expected
    assert retrieve(demo_root, TOPICS, **options)["docno"].tolist() == expected
    # With gains that fall along the expected order, no other order has an nDCG of 1.
    gains = {"1": {id: len(expected) - at for at, id in enumerate(expected)}}
    run = ir_measures.read_trec_run(str(tmp_path / "run"))
    assert ir_measures.nDCG.calc_aggregate(gains, run) == pytest.approx(1, abs=1e-12)


def test_the_same_scores_change_nothing_even_where_they_tie(demo_root):
    def same(query, hits):
        return (hit["score"] for hit in hits)

    before = retrieve(demo_root, TOPICS, model="tf")["docno"]
    assert retrieve(demo_root, TOPICS, model="tf", rerank=same, rerank_depth=9)["docno"].equals(
        before
    )


def test_texts_come_from_the_index_that_numbered_the_hits(executor, tmp_path):
    def length(query, hits):
        return [len(hit["text"]) for hit in hits]

    other = {"id": "b", "text": "milk"}
    build_records(executor, tmp_path, [{"id": "a", "text": "tea"}, other], stages="idf,norms")
    build_records(executor, tmp_path, [other, {"id": "a", "text": "green tea"}], stages="idf")
    for model, text in (("bm25", "green tea"), ("cosine", "tea")):  # the norms are left behind
        run = retrieve(tmp_path / "root", {1: "tea"}, model=model, rerank=length)
        assert run["score"].tolist() == [len(text)]


def test_the_run_is_cut_after_reranking(demo_root, plain):
    run = retrieve(demo_root, TOPICS, depth=2, rerank=reverse, rerank_depth=6)
    assert run["docno"].tolist() == [plain[5], plain[4]]


def test_it_is_evaluated_beside_its_first_stage(demo_root, plain, tmp_path):
    qrels = {"1": {plain[3]: 1}}
    found = evaluate(
        demo_root, topics=TOPICS, qrels=qrels, rerank=reverse, rerank_depth=4, run_dir=tmp_path
    )
    assert {name: system["RR"] for name, system in found.items()} == {
        "bm25": 0.25,
        "bm25+rerank": 1,
    }
    assert trec_order(read_run(tmp_path / "bm25+rerank.run")["1"])[0] == plain[3]


def refuse(query, hits):
    raise InputError("no GPU")


@pytest.mark.parametrize(
    ("rerank", "message"),
    [
        (lambda query, hits: [1, 2], "each of the 3 hits of topic '1', and returned 2"),
        (lambda query, hits: np.ones((3, 2)), "returned 3 x 2"),
        (lambda query, hits: [1, [2], 3], "each of the 3 hits"),
        (lambda query, hits: None, "returned None"),
        (lambda query, hits: hits, r"a number for each.*returned \[\{"),
        (lambda query, hits: ["1", "2", "3"], "a number for each"),
        (lambda query, hits: {0: 1, 1: 2, 2: 3}, "a number for each"),
        (lambda query, hits: [1, np.nan, 3], "the score nan for topic '1'"),
        (lambda query, hits: [1, -np.inf, 3], "the score -inf"),
        (lambda query, hits: hits.reverse() or [1, 2, 3], "changed the list of hits"),
        (lambda query, hits: (hit["body"] for hit in hits), "on topic '1': KeyError: 'body'"),
        (refuse, "failed on topic '1': InputError: no GPU"),
        ("monoT5", "must be a function"),
    ],
)
def test_a_faulty_reranker_stops_the_run(demo_root, tmp_path, rerank, message):
    with pytest.raises(InputError, match=message):
        search_topics(demo_root, TOPICS, tmp_path / "run", rerank=rerank, rerank_depth=3)
    assert not list(tmp_path.iterdir())


def test_where_it_cannot_run(demo_root, tmp_path):
    with pytest.raises(InputError, match="either rerank or spark"):
        search_topics(demo_root, TOPICS, tmp_path / "run", rerank=reverse, spark=True)
    with pytest.raises(InputError, match="scored as it is"):
        evaluate(qrels={1: {"a": 1}}, runs={1: {"a": 1}}, rerank=reverse)
    with pytest.raises(InputError, match="rerank_depth must be at least 1"):
        retrieve(demo_root, TOPICS, rerank=reverse, rerank_depth=0)
