"""The DataFrames that come back, in the libraries that they are meant for."""

import subprocess
import sys

import ir_measures
import pandas as pd
import pytest
from ir_measures import AP, RR, Judged, P, nDCG

import corpusmill
from corpusmill.evaluation.run_files import read_run

TOPICS = pd.DataFrame({"qid": ["3", "1", "2", "4"], "query": ["water", "sun", "drink", "zzz"]})
MEASURES = [AP, nDCG @ 10, P @ 5, RR @ 10, Judged @ 5]
MODELS = ["bm25", "tf"]


@pytest.fixture(scope="module")
def qrels(corpus):
    """Every third match is relevant, so that the order of `tf`'s many ties matters."""
    rows = [
        (topic, id, 1 + at % 2)
        for topic, query in TOPICS.to_numpy()
        for at, id in enumerate(corpus.match(query)[1::3] or ["tea"])
    ]
    return pd.DataFrame(rows, columns=["qid", "docno", "label"])


@pytest.fixture(scope="module")
def found(demo_root, qrels):
    return corpusmill.experiment(
        demo_root, topics=TOPICS, qrels=qrels, models=MODELS, measures=MEASURES
    )


def test_a_run_holds_what_a_run_file_does(demo_root, tmp_path):
    topics, options = {7: "ocean tides moon", 5: "tea"}, {"depth": 3, "fields": "title=3,body"}
    run = corpusmill.retrieve(demo_root, topics, **options)
    corpusmill.search_topics(demo_root, topics, tmp_path / "run", **options)
    assert read_run(run) == read_run(tmp_path / "run")
    assert list(run) == ["qid", "query", "docno", "rank", "score", "query_id", "doc_id"]
    assert run.loc[0, ["qid", "query", "docno"]].tolist() == ["7", "ocean tides moon", "tide"]
    assert run["rank"].tolist()[:4] == [0, 1, 2, 0]
    nothing = corpusmill.retrieve(demo_root, {1: "zzz"})
    assert nothing.empty and nothing.dtypes.equals(run.dtypes)


def test_measures_are_those_of_ir_measures_on_the_runs(found, qrels):
    theirs = qrels.set_axis(["query_id", "doc_id", "relevance"], axis=1)
    assert list(found.runs) == MODELS
    for name, run in found.runs.items():
        means = ir_measures.calc_aggregate(MEASURES, theirs, run)
        row = found.measures.set_index("name").loc[name]
        assert {measure: row[str(measure)] for measure in MEASURES} == pytest.approx(means)
        each = ir_measures.iter_calc(MEASURES, theirs, run)
        ours = found.per_topic.set_index(["name", "qid", "measure"])["value"][name].to_dict()
        assert ours == pytest.approx({(m.query_id, str(m.measure)): m.value for m in each})


@pytest.mark.slow
def test_pyterrier_gives_the_same_tables(demo_root, found, qrels):
    pt = pytest.importorskip("pyterrier")
    arguments = (list(found.runs.values()), TOPICS, qrels, MEASURES, MODELS)
    theirs = pt.Experiment(*arguments, baseline=0)[found.measures.columns]
    pd.testing.assert_frame_equal(found.measures, theirs, check_dtype=False)
    assert list(found.per_topic) == list(pt.Experiment(*arguments, perquery=True))
    run = corpusmill.retrieve(demo_root, TOPICS, model="tf")
    top = (pt.Transformer.from_df(run) % 5)(TOPICS)
    assert pt.Evaluate(top, qrels, ["P_5"])["P_5"] == pytest.approx(found.measures["P@5"][1])
    assert pt.model.add_ranks(run.copy())["rank"].equals(run["rank"])


def test_a_search_does_not_load_pandas(demo_root):
    program = (
        f"import sys, corpusmill; assert corpusmill.open({str(demo_root)!r}).search('tea'); "
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
