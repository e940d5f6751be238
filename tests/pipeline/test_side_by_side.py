"""Independent stages share a Spark's slots."""

import os
import signal
import threading
import time
from functools import partial

import pyarrow as pa
import pytest

import corpusmill
from corpusmill.pipeline import dag
from corpusmill.pipeline.schedule import next_stage
from corpusmill.pipeline.settings import Settings
from corpusmill.plugins import DOCUMENTS, Output, Stage, Table, column
from tests.support.roots import DEMO


def stage(name, run, shares_slots=True):
    table = Table(name, "", (column("x", pa.int64(), ""),))
    fields = {"reads": (DOCUMENTS,), "writes": (table,), "shares_slots": shares_slots}
    return Stage(name=name, version=1, run=lambda context, _: run(context) or Output([]), **fields)


def test_only_a_stage_that_shares_and_needs_none_of_the_others_starts_beside_them():
    def chosen(running, *waiting):
        found = next_stage([dag.stages()[name] for name in waiting], running, Settings())
        return found and found.name

    assert chosen([], "lm", "ngrams") == "lm"
    assert chosen(["idf"], "lm", "ngrams") == "ngrams"
    assert chosen(["tokenize"], "index", "idf", "graph", "pagerank") == "graph"
    assert chosen(["graph"], "lm", "pagerank") is None


@pytest.mark.parametrize(("most", "shares", "meet"), [(2, True, 1), (1, True, 0), (2, False, 0)])
def test_they_overlap_if_both_may(spark, install, tmp_path, most, shares, meet):
    both, met = threading.Barrier(2), set()

    def wait(_):
        try:
            both.wait(60 if meet else 0.5)
            met.add(True)
        except threading.BrokenBarrierError:
            met.add(False)

    install(stage("one", wait), stage("two", wait, shares))
    settings = {"spark.concurrent_stages": most}
    result = corpusmill.build(DEMO, tmp_path, stages="one,two", settings=settings, spark=spark)
    assert met == {bool(meet)}
    assert list(result["stages"]) == ["ingest", "one", "two"]


def test_jobs_keep_the_callers_group_and_scratch_files_outlive_the_other_stage(
    spark, install, tmp_path
):
    seen, written = [], threading.Event()

    def slow(context):
        context.scratch.create("note", b"kept")
        written.set()
        while not (tmp_path / "stages" / "quick").exists():
            time.sleep(0.01)
        seen.extend([context.scratch.read("note"), spark.sparkContext.getLocalProperty("mine")])

    install(stage("slow", slow), stage("quick", lambda _: written.wait(60) and None))
    spark.sparkContext.setLocalProperty("mine", "yes")
    corpusmill.build(DEMO, tmp_path, stages="slow,quick", spark=spark)
    spark.sparkContext.setLocalProperty("mine", None)
    assert seen == [b"kept", "yes"]
    assert not list(tmp_path.glob("scratch/*/*"))


def test_after_a_failure_the_other_stage_finishes_and_is_kept(spark, install, tmp_path):
    failed = threading.Event()

    def fail_once(_):
        if not failed.is_set():
            failed.set()
            raise corpusmill.CorpusmillError("not now")

    install(stage("sound", lambda _: failed.wait(60) and time.sleep(0.3)), stage("bad", fail_once))
    build = partial(corpusmill.build, DEMO, tmp_path, stages="sound,bad", spark=spark)
    with pytest.raises(corpusmill.CorpusmillError, match="not now"):
        build()
    stages = build()["stages"]
    assert (stages["sound"]["state"], stages["bad"]["state"]) == ("current", "built")


def test_an_interrupt_cancels_the_jobs_of_both(spark, install, tmp_path):
    def endless(context):
        context.executor.map(time.sleep, [3600])

    def interrupting(context):
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        endless(context)

    install(stage("one", endless), stage("two", interrupting))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            corpusmill.build(DEMO, tmp_path, stages="one,two", spark=spark)
    finally:
        signal.signal(signal.SIGINT, before)
    assert spark.sparkContext.parallelize([-1, -2], 2).map(abs).collect() == [1, 2]
