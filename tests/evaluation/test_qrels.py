import gzip
import json

import pytest

from corpusmill import InputError
from corpusmill.evaluation.qrels import read_qrels

QRELS = {"1": {"007": 2, "doc#3": 0}, "2": {"x": 1}}
FORMS = {
    "trec": "1 0 007 2\n1 Q0  doc#3\t0\n2 0 x 1\n",
    "beir": "query-id\tcorpus-id\tscore\n1\t007\t2\n1\tdoc#3\t0\n2\tx\t1\n",
    "tsv": "1\t007\t2\n1\tdoc#3\t0\n\n2\tx\t1.0\n",
    "csv": '"1", "007", 2\n,,\n1,doc#3,0\n2,x,1\n',
    "spreadsheet": "Judgments;;;\n;;;\n;Relevance;Doc ID;QID\n;2,0;007;1\n;0;doc#3;1\n;1;x;2\n",
    "notes": 'qid,docid,rel,note\n1,007,2,"so \\"good\\",\nreally\n"\n1,doc#3,0,""\n2,x,1,\n',
    "pooled": "qid,docid,docno,score,label\n1,0,007,9,2\n1,1,doc#3,8,0\n2,2,x,7,1\n",
    "own names": "qid,paper,label\n1,007,2\n1,doc#3,0\n2,x,1\n",
    "titled": "Judgments by topic and document\n1 0 007 2\n1 0 doc#3 0\n2 0 x 1\n",
    "jsonl": '{"query_id": 1, "doc_id": "007", "relevance": 2}\n'
    '{"query_id": 1, "doc_id": "doc#3", "relevance": 0}\n'
    '{"query_id": 2, "doc_id": "x", "relevance": 1}\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_however_it_is_saved_and_repeated(saved, form):
    windows = "\ufeff" + FORMS[form].replace("\n", "\r\n")
    for content in (FORMS[form], windows, windows * 2, gzip.compress(windows.encode())):
        assert read_qrels(saved(content)) == QRELS


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_value(saved, indent):
    rows = [{"qid": t, "docno": d, "label": g} for t in QRELS for d, g in QRELS[t].items()]
    assert read_qrels(saved(json.dumps(rows, indent=indent))) == QRELS
    assert read_qrels(saved(json.dumps(QRELS, indent=indent))) == QRELS


def test_smart_grades_are_reversed_and_that_is_said(saved, notes):
    file = saved("1 a 1 \n1 b 2\n1 c 3\n1 d 4\n1 e -1\n")
    assert read_qrels(file) == {"1": {"a": 4, "b": 3, "c": 2, "d": 1, "e": 0}}
    assert "read as SMART" in notes.text
    assert read_qrels(file, "gains") == {"1": {"a": 1, "b": 2, "c": 3, "d": 4, "e": -1}}


def test_tab_separated_grades_are_gains_unless_told(saved, notes):
    file = saved("1\ta\t1\n1\tb\t2\n")
    assert read_qrels(file) == {"1": {"a": 1, "b": 2}}
    assert "--grades smart" in notes.text
    assert read_qrels(file, "smart") == {"1": {"a": 4, "b": 3}}


@pytest.mark.parametrize("content", ["1 28\n1 35\n", "1 28 0 0.000000\n1 35 0 0.000000\n"])
def test_lists_of_relevant_documents(saved, content):
    assert read_qrels(saved(content)) == {"1": {"28": 1, "35": 1}}


@pytest.mark.parametrize("content", ["1\ta b\t1\n", "1 0 a\\u0020b 1\n", "1\t0\ta b\t1\n"])
def test_an_id_with_a_space(saved, content):
    assert read_qrels(saved(content)) == {"1": {"a b": 1}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "is empty"),
        ("qid\tdocid\trel\n", "no judgments"),
        ("1 0 a 1\n1 0 a 2\n", "line 2: conflicting grades for topic '1' and document 'a'"),
        ("1 0 a 1\n1 0 b 1\n1 0 c\n", "line 3: expected rows"),
        ("1 0 a yes\n1 0 b 1\n", "line 1: expected rows"),
        ("1 0 a 0.5\n", "line 1: a grade must be a whole number"),
        ("1 0 a 1e12\n", "line 1: a grade must be a whole number"),
        ("qid,docid,rel\n1,a,\n", "line 2: .* does not fit"),
        ("qid,docid,verdict\n1,a,0\n", "no column is named relevance"),
        ("query-id\tscore\n1\t2\n", "line 1: expected rows"),
        ("docno,request,label\na,1,2\nb,1,0\n", "line 1: no column is named qid"),
        ("\ta\t2\n1\tb\t1\n1\tc\t0\n", "line 1: expected rows"),
        ('{"1": {}}', "no judgments"),
        ('{\n\n"1": {"a": 1},\n"2": {"a" 1}}', "line 4: not JSON"),
        ('// today\n{"qid": 1, "docid": "a", "rel": 1}\n', "line 1: not JSON"),
        ('[{"qid": 1, "docid": "a", "rel": 1}, {"qid": 1, "docid": "b"}]', "item 2: expected"),
        ('{"1": {"a": 1}, "2": ["a"]}', "expected qrels as JSON objects"),
        ('{\n"1": ["a"]}', "expected an object of each document's grade"),
        ('{"1": {"a": null}}', r"\['1'\]\['a'\]: a grade must be a whole number"),
        ('{"qid": {"0": 1}, "docno": {"0": 7}, "label": {"0": 1}}', "found columns"),
        ("1 Q0 a 1 2.5 run\n", "line 1: expected rows"),
    ],
)
def test_a_bad_file_names_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_qrels(saved(content))
