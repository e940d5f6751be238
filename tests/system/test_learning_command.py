"""The `classify` commands, as a user types them."""

import pyarrow.parquet as pq
import pytest

import corpusmill
from tests.support.labelled import labelled
from tests.support.roots import jsonl, write_files
from tests.system.processes import cli, cli_json


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("classify"), {"a.jsonl": jsonl(labelled())})
    file, model = folder / "a.jsonl", folder / "model"
    options = ("--label", "label", "--out", model, "--set", "train.iterations=10")
    return file, model, cli_json("classify", "train", file, *options)


def test_a_trained_model_answers_without_java(trained, no_java):
    file, model, described = trained
    assert described["outputs"] == ["a", "b", "c"]
    assert described["losses"][-1] < described["losses"][0]
    assert cli_json("classify", "eval", model, file, env=no_java)["accuracy"] > 0.7
    assert cli_json("classify", "predict", model, "w1 w4 w7", env=no_java)["label"] == "b"
    assert "120 examples, 10 features" in cli("classify", "describe", model, env=no_java).stdout


@pytest.mark.long
def test_spark_submit_gives_the_answers_of_one_text(trained, submit, tmp_path):
    file, *_ = trained
    options = ("--label", "label", "--out", "model", "--set", "train.iterations=10")
    assert submit("run_model", "classify", "train", file, *options)["losses"] == pytest.approx(
        trained[2]["losses"]
    )
    submit("run_model", "classify", "predict", "model", file, "--output", "out")
    model, rows = corpusmill.open_model(tmp_path / "model"), pq.read_table(tmp_path / "out")
    alone = [model.predict(text)["probabilities"] for text in rows["text"].to_pylist()]
    assert len(rows) == 120 and rows["probabilities"].to_pylist() == alone


def test_a_probability_that_would_filter_nothing_is_refused(trained, no_java, tmp_path):
    file, model, _ = trained
    options = ("--output", tmp_path / "out", "--min-probability", 0.9)
    done = cli("classify", "predict", model, file, *options, env=no_java, code=2)
    assert "needs --keep or --drop" in done.stderr
