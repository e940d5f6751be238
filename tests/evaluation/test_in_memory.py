"""Topics, qrels and runs that are given as tables and dicts."""

import ir_measures
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from corpusmill import InputError, evaluate
from corpusmill.evaluation.qrels import read_qrels
from corpusmill.evaluation.run_files import read_run
from corpusmill.evaluation.topics import read_topics

QRELS = {"1": {"7": 2, "8": 0}, "2": {"7": 1}}
TABLES = pytest.mark.parametrize("table", [pd.DataFrame, pa.table])


@TABLES
@pytest.mark.parametrize("names", [("qid", "query"), ("query_id", "text"), ("_id", "question")])
def test_topics_by_any_names(table, names):
    given = table(dict(zip(names, ([1, 2], ["green  tea", "moon"]), strict=True)))
    assert read_topics(given) == {"1": "green tea", "2": "moon"}


def test_topics_by_index_field_and_position():
    frame = pd.DataFrame({"qid": [9, 5], "title": ["a", "b"], "description": ["c", "d"]})
    assert read_topics(frame.set_index("qid"), field="title,desc") == {"9": "a c", "5": "b d"}
    assert read_topics(frame[["title"]], ids="position") == {"1": "a", "2": "b"}
    assert read_topics({np.int64(3): "a", "id": "b"}) == {"3": "a", "id": "b"}


@TABLES
@pytest.mark.parametrize(
    "names",
    [("qid", "docno", "label"), ("query_id", "doc_id", "relevance"), ("query-id", "pid", "score")],
)
def test_qrels_by_any_names(table, names):
    columns = ([1, 1, 2], ["7", "8", "7"], [2.0, 0.0, 1.0])
    assert read_qrels(table(dict(zip(names, columns, strict=True)))) == QRELS


def test_qrels_as_a_dict_and_as_named_tuples():
    assert read_qrels({1: {7: np.int8(2), 8: False}, 2: {7: True}}) == QRELS
    assert read_qrels(ir_measures.read_trec_qrels("1 0 7 2\n1 0 8 0\n2 0 7 1\n")) == QRELS
    assert read_qrels({1: {7: 1}}, "smart") == {"1": {"7": 4}}


def test_the_other_columns_of_a_pyterrier_run_are_not_taken_for_ids():
    frame = pd.DataFrame(
        {"query": "tea", "docid": [40, 41], "qid": "1", "docno": ["a", "b"], "rank": [0, 1]}
    )
    assert read_run(frame) == {"1": {"a": 0, "b": -1}}
    assert read_run(frame.assign(score=[0.1, 0.3], query_id=1)) == {"1": {"a": 0.1, "b": 0.3}}


def test_ids_in_memory_have_no_escapes():
    assert read_run({"1": {r"a\u0020b": 1}}) == {"1": {r"a\u0020b": 1}}


def frame(**columns):
    return pd.DataFrame({"qid": [1, 2]} | columns)


@pytest.mark.parametrize(
    ("read", "given", "message"),
    [
        (read_topics, frame(query=["a", np.nan]), "topics row 1: the query is missing"),
        (read_topics, frame(qid=[1, None], query="a"), "row 1: the topic id is missing"),
        (read_topics, frame(qid=pd.array([1, pd.NA]), query="a"), "row 1: the topic id is missing"),
        (read_topics, frame(qid=[1.0, 2.0], query="a"), "string or an integer.*float 1.0"),
        (read_topics, frame(qid=[1, 1], query="a"), "row 1: topic '1' is listed twice"),
        (read_topics, frame(words="a"), r"named query or text \(found: qid, words\)"),
        (read_topics, frame(query="a", text="b"), "columns query and text differ"),
        (read_topics, frame(query="a")[:0], "holds no topics"),
        (read_topics, {1: "a", "1": "b"}, "topic '1' is listed twice"),
        (read_topics, {" ": "a"}, "the topic id is missing"),
        (read_topics, {"qid": [1], "query": ["a"]}, "the query must be a string"),
        (read_topics, ["a", "b"], "must be a path, a pandas DataFrame.*list"),
        (read_qrels, frame(docno="a"), "no column is named label or relevance"),
        (read_qrels, frame(docno="a", label=1, relevance=2), "label and relevance differ"),
        (read_qrels, frame(docno="a", label=[1, 0.5]), "row 1: a grade must be a whole number"),
        (read_qrels, frame(qid=1, docno=["a", "a"], label=[1, 2]), "row 1: conflicting grades"),
        (read_qrels, {1: {"a": float("nan")}}, r"qrels\[1\]\['a'\]: the grade is missing"),
        (read_qrels, {1: {"a\0": 1}}, "has a NUL"),
        (read_qrels, {1: ["a"]}, "expected a dict of each document's grade"),
        (read_qrels, {}, "holds no judgments"),
        (read_run, frame(docno="a"), "no column is named score"),
        (read_run, frame(docno="a", doc_id="b", score=1), "docno and doc_id differ"),
        (read_run, frame(qid=1, docno=["a", "a"], score=1), "lists 'a' twice"),
        (read_run, pa.table({"qid": [1], "docno": [2], "score": [np.nan]}), "score is missing"),
        (read_run, {1: {"a": np.float32("nan")}}, "expected a score"),
        (read_run, {1: {"a": ""}}, "expected a score"),
    ],
)
def test_bad_input(read, given, message):
    with pytest.raises(InputError, match=message):
        read(given)


def test_runs_by_name(saved):
    good, bad = {1: {7: 2.0, 8: 1.0}, 2: {7: 1.0}}, {1: {7: 1.0, 8: 2.0}}
    table = pd.DataFrame({"qid": [2], "docno": [7], "score": [1]})
    runs = {"good": good, "bad": bad, "table": table, "file": saved("2 Q0 7 1 1.0 x\n")}
    found = {name: system["AP"] for name, system in evaluate(qrels=QRELS, runs=runs).items()}
    assert found == {"good": 1, "bad": 0.25, "table": 0.5, "file": 0.5}
    assert evaluate(qrels=QRELS, runs=bad)["run"]["AP"] == 0.25
    assert evaluate(qrels=QRELS, runs=table)["run"]["AP"] == 0.5
    with pytest.raises(InputError, match="need names"):
        evaluate(qrels=QRELS, runs=[good, table])
    with pytest.raises(InputError, match=r"no topic of runs\['far'\] is judged"):
        evaluate(qrels=QRELS, runs={"far": {3: {7: 1}}})


def test_a_run_cannot_hide_a_model(demo_root):
    with pytest.raises(InputError, match="a name of its own, and not 'bm25'"):
        evaluate(demo_root, topics={1: "tea"}, qrels=QRELS, runs={"bm25": {1: {7: 1}}})
