"""Training word vectors on Spark and asking about them, as a user types it."""

import shutil

import pyarrow.parquet as pq
import pytest

from tests.system.processes import cli, cli_json


@pytest.fixture(scope="module")
def root(demo_root, tmp_path_factory):
    root = shutil.copytree(demo_root, tmp_path_factory.mktemp("vectors") / "root")
    settings = ("subwords=true", "partitions=2", "merges=1", "epochs=2")
    options = [part for setting in settings for part in ("--set", f"word2vec.{setting}")]
    cli("build", "--out", root, "--stages", "svd,word2vec,glove", *options, "--set=glove.epochs=2")
    return root


def test_questions_need_no_java(root, no_java, tmp_path):
    def ask(command, kind, *arguments):
        return cli_json(command, root, *arguments, "--vectors", kind, env=no_java)

    assert len(ask("similar", "word2vec", "planett", "-k", 3)) == 3
    assert ask("similarity", "glove", "Sun", "sun")["score"] == pytest.approx(1)
    assert len(ask("analogy", "svd", "sun", "earth", "moon")) == 10
    pairs, plot = tmp_path / "pairs.tsv", tmp_path / "words.png"
    pairs.write_text("sun\tmoon\t7\nsun\tthe\t1\nsun\tpear\t2\n")
    assert ask("eval-vectors", "svd", pairs)[str(pairs)]["covered"] == 2
    assert len(ask("plot-words", "svd", "sun", "moon", "earth", "--output", plot)) == 3
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert cli_json("top", root, "--by", "pmi", "--min-count", 3, env=no_java)[0]["pmi"] > 0
    assert "--vectors" in cli("similarity", root, "sun", "moon", code=2, env=no_java).stderr


def test_an_export_is_imported_and_serves_as_ours_do(root, no_java, tmp_path):
    file, folder, documents = (tmp_path / name for name in ("svd.bin", "imported", "d.parquet"))
    cli("export", root, "svd", "--output", file, env=no_java)
    cli("import-vectors", file, "--out", folder, env=no_java)
    own = cli_json("similar", root, "sun", "--vectors", "svd", "-k", 1, env=no_java)
    (back,) = cli_json("similar", folder, "sun", "-k", 1, env=no_java)
    assert own == [pytest.approx(back, abs=1e-5)]
    assert "imported vectors only" in cli("similar", folder, "sun", "--vectors=svd", code=2).stderr
    cli("export", root, "document-vectors", "--vectors", folder, "--output", documents, env=no_java)
    assert pq.read_table(documents).num_rows == 48
