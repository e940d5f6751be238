"""Extreme shapes of corpus within a memory budget, and very many partitions."""

import time

import pytest

import corpusmill
from benchmarks.generated import Shape, generate
from benchmarks.usage import Memory, steps_by_label
from corpusmill.engine.executor import FAN_OUT
from corpusmill.pipeline.dag import default_stages
from tests.system.processes import cli_json

LIBRARIES_BYTES = 400e6


def sizes(small, full):
    return [pytest.param(small, id="small"), pytest.param(full, id="full", marks=pytest.mark.long)]


def build_within_budget(folder, shape):
    text, links = generate(folder, shape)
    options = [f"--links={file}" for file in links] + ["--set", "spark.task_memory=512MB"]
    with Memory() as memory:
        built = cli_json("build", text, "--out", folder / "root", *options)
    peaks = {role: round(memory.peak(role) / 1e6) for role in ("task", "driver", "java")}
    print({name: stage.get("seconds") for name, stage in built["stages"].items()}, "MB:", peaks)
    assert 0 < memory.peak("task") < (512 << 20) + LIBRARIES_BYTES
    assert 0 < memory.peak("driver") < LIBRARIES_BYTES
    return built, corpusmill.open(folder / "root")


@pytest.mark.parametrize("words", sizes(500_000, 50_000_000))
def test_a_huge_vocabulary(tmp_path, words):
    shape = Shape(words // 500, links_each=0, new_share=0.87)
    _, corpus = build_within_budget(tmp_path, shape)
    tables = corpus.tables()
    assert tables["vocabulary"]["rows"] >= words and tables["idf"]["rows"] > 0.9 * words
    assert corpus.term("ba")["df"] == shape.documents <= corpus.ngram("ba")["count"]


@pytest.mark.parametrize("documents", sizes(100_000, 20_000_000))
def test_tiny_documents(tmp_path, documents):
    built, corpus = build_within_budget(tmp_path, Shape(documents, 5, 1))
    assert list(built["stages"]) == default_stages()
    assert built["documents"] == corpus.term("ba")["df"] == documents
    assert corpus.tables()["pagerank"]["rows"] == documents


@pytest.mark.parametrize("partitions", sizes(100, 2000))
def test_blocks_and_files_grow_in_proportion_to_partitions(
    spark, tmp_path, monkeypatch, partitions
):
    """Every sender has keys for every range, so a direct shuffle would make their product."""
    (text, _), root = (
        generate(tmp_path, Shape(11 * min(partitions, 400), links_each=0)),
        tmp_path / "root",
    )
    settings = {"spark.task_memory": "256KB"}
    corpusmill.build(text, root, stages="tokenize", settings=settings, spark=spark)
    settings = {"spark.task_memory": "256MB"}
    corpusmill.build(out=root, stages="vocabulary", settings=settings, spark=spark)
    # Each segment becomes a group of its own, and each group a task.
    monkeypatch.setattr("corpusmill.lm.stages.ngrams._BUDGET_PER_TOKEN", 1 << 30)
    monkeypatch.setattr("corpusmill.engine.executor._FULL_ITEMS_IN_A_TASK", 1)
    started, settings = time.time(), {"spark.partitions": partitions}
    corpusmill.build(out=root, stages="ngrams", settings=settings, spark=spark)

    tables = corpusmill.open(root).tables()
    steps = steps_by_label(spark.sparkContext, started, with_tasks=True)["ngrams"]
    senders = next(len(step.task_seconds) for step in steps if step.shuffled_bytes)
    files, blocks = len(tables["ngrams_3"]["files"]), [step.blocks_read for step in steps]
    print(f"{senders} senders, {files} files of trigrams; blocks in each step: {blocks}")
    assert 0.9 * partitions <= files <= partitions and senders > FAN_OUT
    assert partitions < max(blocks) <= FAN_OUT * partitions
