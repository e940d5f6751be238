import gzip
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from corpusmill import InputError
from corpusmill.evaluation.ids import escape, unescape
from corpusmill.evaluation.run_files import read_run, refuse_unless_run
from corpusmill.evaluation.runs import run_lines, single_precision, single_precisions, trec_order
from corpusmill.io.outputs import writing


def test_many_scores_are_rounded_as_one_is(rng):
    halfway = np.arange(1, 1 << 13) / 2.0 ** rng.integers(0, 20, (1 << 13) - 1)
    scores = np.concatenate([[0], halfway, np.exp(rng.uniform(-40, 40, 5000))])
    assert single_precisions(scores) == list(map(single_precision, scores.tolist()))


@given(st.lists(st.sampled_from(["\\", "u0020", "u005c", " ", "#"]) | st.text(), min_size=1))
@example(["\\ud800"])
def test_escaping_is_reversible_and_leaves_one_word(pieces):
    name = "".join(pieces) or "x"
    assert unescape(escape(name)) == name
    assert escape(name).split() == [escape(name)]


def test_odd_ids_come_back_and_ordinary_ones_are_written_as_they_are(saved):
    plain = ["1", "007", "9223372036854775808", "doc#3", "http://x/a%20b,c;d", '"q"', "a\\b"]
    results = {name: 1 / rank for rank, name in enumerate([*plain, "a b", "a\tb\n"], 1)}
    content = run_lines("topic 1", results, "bm25")
    assert [line.split()[2] for line in content.decode().splitlines()][: len(plain)] == plain
    assert read_run(saved(content)) == {"topic 1": results}


@pytest.mark.parametrize(
    "content",
    [
        "1 Q0 a 9 2.5 tag and more\n1\tQ0\tb\t1\t -1e0\n",
        "\ufeffMy run\r\n\r\n1,Q0,a,1,2.5,tag\r\n1,Q0,b,2,-1,tag\r\n",
        "QID;DocNo;Rank;Score\n1;a;1;2,5\n1;b;2;-1\n",
        '{"1": {"a": 2.5, "b": -1}}',
        '[{"qid": 1, "docno": "a", "score": 2.5}, {"qid": 1, "docno": "b", "score": -1}]',
        gzip.compress(b"1 Q0 a 1 2.5 t\n1 Q0 b 2 -1 t"),
    ],
)
def test_forms(saved, content):
    assert read_run(saved(content)) == {"1": {"a": 2.5, "b": -1}}


@pytest.mark.parametrize(
    "content",
    [
        ",qid,docid,docno,rank,score,query\n0,1,6,7,0,2.5,tea\n",
        '{"qid": "1", "docid": 6, "docno": "7", "rank": 0, "score": 2.5}\n',
    ],
)
def test_a_frame_saved_from_pyterrier_has_its_ids_in_docno(saved, content):
    assert read_run(saved(content)) == {"1": {"7": 2.5}}


def test_ranks_order_a_run_without_scores(saved):
    assert trec_order(read_run(saved("qid pid rank\n1 z 2\n1 a 1\n"))["1"]) == ["a", "z"]


@pytest.mark.parametrize("mark", "\t, ")
@pytest.mark.parametrize("values", ["1 2 3 1", "0 1 5 0", "7.5 2 -1 3", "90 80 80 70"])
def test_three_columns_are_ranks_or_scores(saved, mark, values):
    rows = zip("1112", ["20", "30", "10", "40"], values.split(), strict=True)
    run = read_run(saved("\n".join(map(mark.join, rows))))
    assert {topic: trec_order(run[topic]) for topic in run} == {
        "1": ["20", "30", "10"],
        "2": ["40"],
    }


@pytest.mark.parametrize(("a", "b"), [("2", "1"), ("0.7", "0.2")])
def test_three_columns_that_could_be_either_show_both_readings(saved, a, b):
    rows = [f"1 a {a}", f"1 b {b}"]
    with pytest.raises(InputError, match=r"a rank, which puts 'b' first.*a score, which puts 'a'"):
        read_run(saved("\n".join(rows if a == "2" else reversed(rows))))


def test_equal_scores_go_by_descending_id():
    assert trec_order({"10": 1.0, "9": 1.0, "a": 0.5, "1": 2.0}) == ["1", "9", "10", "a"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 Q0 a 1 2 t\n1 Q0 a 2 1 t\n", "line 2: topic '1' lists 'a' twice"),
        ("1 Q0 a 1 2 t\n1 Q0 b 2 nan t\n", "line 2: expected"),
        ("1 Q0 a 1 2 t\n1 Q0 a b 2 1 t\n", "line 2: expected"),
        ("1\ta\t1\n", "a header such as"),
        ("qid,docid\n1,a\n", "no column is named score or rank"),
        ("qid,rank,score\n1,1,2.5\n1,2,0.5\n", "line 1: no column is named docid"),
        ("qid rank score\n1 1 2.5\n1 2 0.5\n", "line 1: no column is named docid"),
        ("\ta\t2.5\n1\tb\t1.5\n1\tc\t0.5\n", "line 1: expected"),
        ('{"1": {"a": 2, "a": 1}}', "topic '1' lists 'a' twice"),
        ("qid docid score\n1 a high\n", "line 2: expected a score"),
    ],
)
def test_a_bad_file_names_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_run(saved(content))


@pytest.mark.parametrize("above", ["", "\n", " \r\n\n"])
def test_only_a_run_may_be_replaced(saved, above):
    refuse_unless_run(saved(above), None)
    refuse_unless_run(saved(f"{above}1 Q0 a 1 2.5 bm25\n"), None)
    with pytest.raises(InputError, match="is not a run"):
        refuse_unless_run(saved(f"{above}1 0 a 1\n"), None)


def test_an_interrupted_write_leaves_the_old_file(saved, tmp_path):
    file = saved("old")
    with pytest.raises(KeyboardInterrupt), writing(file, None) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == ["file"]
    assert Path(file).read_text() == "old"


def test_a_run_is_compressed_by_its_name(tmp_path):
    with writing(str(tmp_path / "new/run.gz"), None) as stream:
        stream.write(b"lines")
    assert gzip.decompress((tmp_path / "new/run.gz").read_bytes()) == b"lines"


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="is a folder"), writing(str(tmp_path), None):
        pass
