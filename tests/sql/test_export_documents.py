"""`corpusmill export ROOT documents`."""

import sys
from pathlib import Path

import pyarrow.parquet as pq
import pyspark
import pytest

import corpusmill
from tests.support.random_records import read_export
from tests.system.processes import cli, cli_json, run

RECORDS = [
    {"id": f"{n}", "text": f"tea {n}", "score": n / 10, "kind": "odd" if n % 2 else "even"}
    | {"metadata": {"n": n, "tags": ["x"]}}
    for n in range(10)
]


@pytest.fixture
def nights(root):
    """Two segments, of which only the later has a title and a `licence`."""
    root.build({"a.jsonl": RECORDS[:8]})
    later = [record | {"title": "Tea", "licence": "cc0"} for record in RECORDS[8:]]
    root.refresh({"b.jsonl": later}, delete=["0"], block=["1"])
    return root


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_where_chooses_among_the_live_documents(nights, tmp_path, no_java, format):
    where = "score < 0.85 AND (field_kind = 'even' OR metadata.n = 1) -- as in the view"
    options = ["--output", tmp_path / "out", "--format", format, "--where", where]
    result = cli_json("export", nights.path, "documents", *options, env=no_java)
    assert result["documents"] == 4
    assert [path.suffix for path in (tmp_path / "out").iterdir()] == [f".{format}"] * result[
        "files"
    ]
    found = read_export(tmp_path / "out")
    assert sorted(found) == ["2", "4", "6", "8"]
    assert RECORDS[8].items() <= found["8"].items()


def test_an_older_snapshot_leaves_out_what_is_blocked(nights, tmp_path):
    corpusmill.open(nights.path, snapshot=1).export("documents", tmp_path / "out")
    assert sorted(read_export(tmp_path / "out")) == list("0234567")


def test_no_match_gives_a_shard_with_the_columns(nights, tmp_path):
    assert nights.open().export("documents", tmp_path / "out", where="false")["documents"] == 0
    assert "licence" in pq.read_table(tmp_path / "out").column_names


@pytest.mark.parametrize(
    "where",
    ["scor > 1", "score >", "true; SELECT 1", "id IN (FROM documents)", "rank() OVER () < 3"],
)
def test_a_wrong_condition_is_refused(nights, tmp_path, where):
    with pytest.raises(corpusmill.InputError, match="one condition on the columns"):
        nights.open().export("documents", tmp_path / "out", where=where)
    assert not (tmp_path / "out").exists()


def test_a_folder_with_files_is_left_alone(nights):
    done = cli("export", nights.path, "documents", "--output", nights.input, code=2)
    assert "not empty" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_other_tools_read_the_shards(nights, tmp_path, format):
    import datasets
    from datatrove.pipeline.readers import JsonlReader, ParquetReader

    folder = tmp_path / "out"
    nights.open().export("documents", folder, format=format)
    expected = {r["id"]: (r["text"], r["score"], r["metadata"]["n"]) for r in RECORDS[2:]}
    builder = {"parquet": datasets.Dataset.from_parquet, "jsonl": datasets.Dataset.from_json}[
        format
    ]
    loaded = builder(str(folder / "*"), cache_dir=tmp_path / "cache")
    assert {r["id"]: (r["text"], r["score"], r["metadata"]["n"]) for r in loaded} == expected
    read = {"parquet": ParquetReader, "jsonl": JsonlReader}[format](str(folder)).run()
    assert {d.id: (d.text, d.metadata["score"], d.metadata["n"]) for d in read} == expected


def test_spark_reads_json_lines(nights, tmp_path, spark):
    nights.open().export("documents", tmp_path / "out", format="jsonl")
    rows = spark.read.json(str(tmp_path / "out")).selectExpr("metadata.n", "licence").collect()
    assert dict(rows) == dict.fromkeys(range(2, 8)) | {8: "cc0", 9: "cc0"}


@pytest.mark.spark
def test_the_job_under_spark_submit(nights, tmp_path):
    home, job = (
        Path(pyspark.__file__).parent,
        Path(__file__).parents[2] / "jobs/export_documents.py",
    )
    submit = [home / "bin/spark-submit", "--master", "local[2]", "--conf", "spark.ui.enabled=false"]
    env = {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": home, "SPARK_LOCAL_IP": "127.0.0.1"}
    arguments = [nights.path, "documents", "--output", tmp_path / "out", "--where", "score > 0.65"]
    done = run(*submit, job, *arguments, "--format", "jsonl", env=env)
    assert "Running Spark version" in done.stderr
    assert sorted(read_export(tmp_path / "out")) == ["7", "8", "9"]


@pytest.mark.slow
def test_datasets_reads_what_a_later_night_brings(root, tmp_path):
    import datasets

    first = {"id": "a", "text": "tea", "date": "2024-01-01", "day": "2024-01-01", "v": 1, "n": 1}
    later = {"id": "b", "text": "rum", "date": "2024-01-01T00:00:00.123Z", "day": "?", "v": "x"}
    root.build({"a.jsonl": [first]})
    root.refresh({"b.jsonl": [later | {"n": 0.5}]})
    root.open().export("documents", tmp_path / "out", format="jsonl")
    loaded = datasets.Dataset.from_json(str(tmp_path / "out/*"), cache_dir=tmp_path / "cache")
    assert [(row["v"], row["n"], row["day"]) for row in loaded] == [
        (1, 1, "2024-01-01"),
        ("x", 0.5, "?"),
    ]
