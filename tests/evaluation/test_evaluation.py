"""Batch search and `eval` on a root."""

import json
import os
import subprocess
import sys
from pathlib import Path

import ir_measures
import pyspark
import pytest
from click.testing import CliRunner

from corpusmill import InputError
from corpusmill.api.evaluation import evaluate, search_topics
from corpusmill.cli import evaluation as commands
from corpusmill.evaluation.run_files import read_run
from tests.support.roots import build_records, scores, write_files

TOPICS = {"1": "ocean tides moon", "2": "green tea", "sun": "the sun", "9": "whales"}
QRELS = "1 0 moon 2\n1 0 sun 1\n1 0 lost 1\n2 0 tea 1\n2 0 moon 0\nsun 0 sun 1\n"
ODD_QUERIES = ["who's there?", "a/b {x}", '"open', "AND", "", "moon"]


def tsv(topics):
    return "".join(f"{name}\t{query}\n" for name, query in topics)


@pytest.fixture
def files(tmp_path):
    write_files(tmp_path, {"topics": tsv(TOPICS.items()), "qrels": QRELS})
    return {"topics": tmp_path / "topics", "qrels": tmp_path / "qrels"}


def measured(system):
    return {name: system[name] for name in ("AP", "nDCG@10", "RR", "P@10", "R@100", "IAP", "AUC")}


def test_a_batch_holds_what_search_gives(demo_root, corpus, files, tmp_path):
    summary = search_topics(demo_root, files["topics"], tmp_path / "run", depth=3)
    run = read_run(str(tmp_path / "run"))
    assert list(run) == list(TOPICS)
    assert summary["results"] == sum(map(len, run.values()))
    for name, query in TOPICS.items():
        expected = scores(corpus.search(query, 3))
        assert list(run[name]) == list(expected)
        assert run[name] == pytest.approx(expected)


def test_dropping_the_query_id_keeps_the_depth(demo_root, corpus, files, tmp_path):
    search_topics(demo_root, files["topics"], tmp_path / "run", depth=2, drop_query_id=True)
    best = list(scores(corpus.search("the sun", 3)))
    best.remove("sun")
    assert list(read_run(str(tmp_path / "run"))["sun"]) == best


@pytest.mark.parametrize("boolean", [False, True])
def test_tasks_write_the_same_bytes_and_no_topic_stops_them(executor, demo_root, tmp_path, boolean):
    write_files(tmp_path, {"topics": tsv(enumerate([*ODD_QUERIES, *TOPICS.values()]))})
    options = {"boolean": boolean, "prior": "pagerank", "settings": {"search.k1": 0.5}}
    here = search_topics(demo_root, tmp_path / "topics", tmp_path / "here", **options)
    there = search_topics(
        demo_root, tmp_path / "topics", tmp_path / "there", spark=executor, **options
    )
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()
    assert read_run(str(tmp_path / "there")).keys() >= {"5", "9"}
    assert (here["failed"], here["results"]) == (there["failed"], there["results"])
    assert here["failed"].keys() >= {"2", "3"} if boolean else not here["failed"]
    assert sorted(os.listdir(tmp_path)) == ["here", "there", "topics"]


def test_a_run_takes_the_options_of_a_search(executor, demo_root, corpus, files, tmp_path):
    options = {"model": "ql", "rm3": True, "where": "id <> 'sun'", "per_host": 1}
    search_topics(demo_root, files["topics"], tmp_path / "run", depth=5, spark=executor, **options)
    expected = scores(corpus.search("the sun", 5, **options))
    assert read_run(str(tmp_path / "run"))["sun"] == pytest.approx(expected)
    assert expected != scores(corpus.search("the sun", 5, model="ql", where="id <> 'sun'"))
    with pytest.raises(InputError, match="scored as it is"):
        evaluate(qrels=files["qrels"], runs=tmp_path / "run", rm3=True)


@pytest.mark.spark
def test_the_job_under_spark_submit(demo_root, files, tmp_path):
    submit = Path(pyspark.__file__).parent / "bin/spark-submit"
    job = Path(__file__).parents[2] / "jobs/search_topics.py"
    arguments = [demo_root, "--topics", files["topics"], "--output", tmp_path / "there", "--json"]
    environment = {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(submit.parents[1])}
    done = subprocess.run(
        [submit, "--master", "local[2]", "--conf", "spark.ui.enabled=false", job, *arguments],
        env=os.environ | environment | {"SPARK_LOCAL_IP": "127.0.0.1"},
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout)["topics"] == len(TOPICS)
    search_topics(demo_root, files["topics"], tmp_path / "here")
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()


def test_models_score_as_their_run_files_do_elsewhere(demo_root, files, tmp_path):
    arguments = [str(demo_root), *(f"--{key}={path}" for key, path in files.items())]
    arguments += ["--model", "bm25", "--model", "tf", "--run-dir", str(tmp_path / "runs")]
    done = CliRunner().invoke(commands.evaluate, [*arguments, "--json"])
    found = json.loads(done.stdout)
    assert list(found) == ["bm25", "tf"]
    assert "1 of 6 ('lost')" in done.stderr
    assert "unjudged topics are left out: 1 ('9')" in done.stderr
    for model, system in found.items():
        run = str(tmp_path / f"runs/{model}.run")
        theirs = ir_measures.calc_aggregate(
            map(ir_measures.parse_measure, ["AP", "nDCG@10", "RR", "P@10", "R@100"]),
            ir_measures.read_trec_qrels(str(files["qrels"])),
            ir_measures.read_trec_run(run),
        )
        assert {measure: system[str(measure)] for measure in theirs} == pytest.approx(theirs)
        again = evaluate(demo_root, qrels=files["qrels"], runs=run)
        assert measured(again[f"{model}.run"]) == measured(system)
        assert system["query_ms"] > 0 < system["index_bytes"]
        assert (system["unmatched_judgments"], system["unjudged_topics"]) == (1, 1)
    table = CliRunner().invoke(commands.evaluate, arguments).stdout.splitlines()
    assert table[1].split()[:2] == ["bm25", f"{found['bm25']['AP']:.4f}"]


def test_the_contingency_table_covers_the_corpus_and_what_it_lacks(demo_root, corpus, files):
    topics = evaluate(demo_root, **files, per_topic=True)["bm25"]["per_topic"]
    totals = [sum(values[cell] for cell in ("tp", "fp", "fn", "tn")) for values in topics.values()]
    documents = corpus.status()["documents"]
    assert totals == [documents + 1, documents, documents]


def test_judged_topics_without_a_query(demo_root, files):
    whole = evaluate(demo_root, **files, per_topic=True)["bm25"]["per_topic"]
    files["topics"].write_text(tsv([("1", TOPICS["1"]), ("4", TOPICS["2"])]))
    with pytest.raises(InputError, match=r"'2', 'sun' and the topics '4'.*--topic-ids position"):
        evaluate(demo_root, **files)
    allowed = evaluate(demo_root, **files, allow_missing_topics=True)["bm25"]
    assert allowed["AP"] == pytest.approx(whole["1"]["AP"] / 3)
    numbered = evaluate(demo_root, **files, allow_missing_topics=True, topic_ids="position")["bm25"]
    assert numbered["AP"] == pytest.approx((whole["1"]["AP"] + whole["2"]["AP"]) / 3)


@pytest.mark.parametrize("broken", [b"2\tgr\xfcn", b"2 green tea"])
def test_a_judged_topic_that_cannot_be_read_scores_0(demo_root, files, broken):
    whole = evaluate(demo_root, **files, per_topic=True)["bm25"]["per_topic"]
    files["topics"].write_bytes(files["topics"].read_bytes().replace(b"2\tgreen tea", broken))
    found = evaluate(demo_root, **files, per_topic=True)["bm25"]
    assert (found["per_topic"]["1"], found["per_topic"]["2"]["AP"]) == (whole["1"], 0)
    assert (found["topics"], found["unjudged_topics"]) == (3, 1)


def test_qrels_of_other_documents(demo_root, files):
    files["qrels"].write_text("1 0 CACM-1 1\n")
    with pytest.raises(InputError, match=r"'CACM-1' and the root '\w+.*input\.strip_extension"):
        evaluate(demo_root, **files)


def test_odd_ids_survive_a_run_file(executor, tmp_path):
    ids = ["1", "007", "9223372036854775808", "doc#3", "a b", "a%20b"]
    records = [{"id": name, "text": f"tea w{at}"} for at, name in enumerate(ids)]
    build_records(executor, tmp_path, records, stages="idf")
    qrels = "query-id\tcorpus-id\tscore\n" + tsv((f"q {n}", f"{n}\t1") for n in ids)
    topics = tsv((f"q {name}", f"tea w{at}") for at, name in enumerate(ids))
    windows = {"topics": topics, "qrels": qrels}
    write_files(tmp_path, {k: "\ufeff" + v.replace("\n", "\r\n") for k, v in windows.items()})
    files = {name: tmp_path / name for name in windows}
    search_topics(tmp_path / "root", files["topics"], tmp_path / "run")
    assert {len(line.split()) for line in (tmp_path / "run").read_text().splitlines()} == {6}
    found = evaluate(tmp_path / "root", **files, runs=tmp_path / "run")
    assert found["bm25"]["AP"] == found["run"]["AP"] == 1


def test_mistakes_write_nothing(demo_root, files, tmp_path):
    with pytest.raises(InputError, match="no model 'best'"):
        evaluate(demo_root, **files, models=["bm25", "best"], run_dir=tmp_path)
    with pytest.raises(InputError, match="give ROOT and --topics"):
        evaluate(demo_root, qrels=files["qrels"])
    with pytest.raises(InputError, match="would be overwritten"):
        search_topics(demo_root, files["topics"], files["topics"])
    with pytest.raises(InputError, match="is not a run"):
        search_topics(demo_root, files["topics"], files["qrels"])
    assert sorted(os.listdir(tmp_path)) == ["qrels", "topics"]
