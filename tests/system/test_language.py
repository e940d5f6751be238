"""The `lm` commands and their jobs, as a user types them."""

import re
import shutil

import pyarrow.parquet as pq
import pytest

import corpusmill
from tests.support.roots import DEMO
from tests.system.processes import cli, cli_json


@pytest.fixture(scope="module")
def model(demo_root, tmp_path_factory):
    root = shutil.copytree(demo_root, tmp_path_factory.mktemp("lm") / "root")
    assert "--stages lm" in cli("lm", "next", root, code=2).stderr
    cli("build", "--out", root, "--stages", "lm")
    return root


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        (("describe",), "modified-kneser-ney"),
        (("sentence", "Around the Sun"), "perplexity"),
        (("sentence", "Around the Sun", "--stupid-backoff"), "log10_score"),
        (("next", "around the", "--no-start"), "sun"),
        (("generate", "--prefix", "The Moon", "-k", 2), "the moon"),
        (("top", "--order", 2), "<s> the"),
    ],
)
def test_a_question_needs_neither_java_nor_kernels(model, no_java, question, shown):
    traced = no_java | {"PYTHONPROFILEIMPORTTIME": 1}
    done = cli("lm", question[0], model, *question[1:], env=traced)
    assert shown in done.stdout
    assert not re.search(r"\| +(pyspark|numba|pandas)$", done.stderr, re.MULTILINE)


def test_perplexity_and_export_need_no_java(model, no_java, tmp_path):
    measured = cli_json("lm", "perplexity", model, DEMO, env=no_java)
    assert 1 < measured["perplexity"] < 50 and measured["oov"] == 0
    cli("export", model, "arpa", "--output", tmp_path / "model.arpa", env=no_java)
    refusal = cli("lm", "next", tmp_path / "model.arpa", code=2).stderr
    assert "corpusmill lm import" in refusal


@pytest.mark.long
def test_executors_score_with_an_imported_model_as_local_mode_does(model, submit, tmp_path):
    corpusmill.open(model).export("arpa", tmp_path / "model.arpa")
    submit("import_arpa", "model.arpa", "--out", "imported")
    joined = ("--set", "spark.partitions=3")
    result = submit("score_documents", "imported", DEMO, "--output", "there", "--split", *joined)
    assert result["joined"] and result["parts"]["head"]["documents"] == 16
    assert (
        "Wrote 48 of 48" in cli("lm", "score", model, model, "--output", tmp_path / "here").stdout
    )
    here, there = (pq.read_table(tmp_path / name).sort_by("id") for name in ("here", "there"))
    assert there["perplexity"].to_pylist() == pytest.approx(here["perplexity"].to_pylist(), 1e-5)
