import json
import logging
import os
import signal
import subprocess
import threading

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import corpusmill
from corpusmill.cli import main
from corpusmill.report.sections import number, size
from tests.support.roots import jsonl
from tests.system.processes import SCRIPTS, cli


@pytest.fixture
def sql(monkeypatch, tmp_path, small_root):
    """A command sets up the logger and SIGTERM, which must not outlast the test."""
    log = logging.getLogger("corpusmill")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        result = CliRunner().invoke(
            main, ["sql", str(small_root), *arguments], catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result.output

    before = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, before)


def ingested(folder, records, **options):
    (folder / "in.jsonl").write_bytes(jsonl(records))
    corpusmill.build(folder / "in.jsonl", folder / "root", stages="ingest", **options)
    return corpusmill.open(folder / "root")


def test_a_column_may_start_with_a_digit(in_process, tmp_path):
    record = {"id": "a", "text": "tea", "2020": "yes"}
    corpus = ingested(tmp_path, [record], settings={"input.columns": ["2020"]})
    assert corpus.view("documents")["2020"].to_pylist() == ["yes"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(hash(range)) FROM range(1e11::BIGINT)",
        "FROM range(1e11::BIGINT) WHERE range < 3e6 OR hash(range) = 1",
    ],
)
def test_ctrl_c_in_a_query_is_an_interrupt(small_root, query):
    corpus = corpusmill.open(small_root)
    corpus.sql("SELECT 1")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            corpus.sql(query)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["SELECT '\udcff'"], "the statement is not UTF-8"),
        (["SELECT INTERVAL 1 DAY", "--output", "a.parquet"], "Parquet holds no"),
        (["SELECT union_value(a := 1)", "--output", "a.parquet"], "Parquet holds no"),
        (
            ["SELECT if(range = 2e6, error('late'), 1) FROM range(3000000)", "--output=a.parquet"],
            "Invalid Input Error: late",
        ),
    ],
)
def test_a_failure_names_its_cause_and_leaves_no_file(sql, arguments, message):
    assert sql(*arguments, code=2).startswith(f"error: {message}")
    assert not os.listdir()


def test_show_tables_may_have_a_comment(sql):
    assert sql("/* all */ SHOW TABLES -- of them") == sql("SHOW TABLES")


def test_intervals_and_years_read_as_such(sql):
    query = "SELECT INTERVAL '14 months 2 days 3 hours' AS a, -INTERVAL 25 HOUR AS b"
    expected = {"a": "14 months 2 days 3:00:00", "b": "-1 days -1:00:00"}
    assert json.loads(sql(query, "--json")) == [expected]
    assert sql("SELECT 2020 AS published") == "published\n     2020\n"


def test_one_row_is_written(sql):
    assert sql("SELECT 1 a, 2 a", "--output", "a.parquet") == "Wrote 1 row to a.parquet.\n"
    assert pq.read_table("a.parquet").to_pylist() == [{"a": 1, "a_1": 2}]


def test_a_line_break_hides_no_formula(sql):
    assert "'\n=1" in sql("SELECT chr(10) || '=1' AS a", "--format", "csv")


def test_rounding_up_gives_no_exponent():
    assert [size(n) for n in (0, 999, 999_499, 999_600)] == ["0 B", "999 B", "999 kB", "1 MB"]
    assert number(999.7) == "1,000"


def test_only_live_documents_count_as_having_no_text(in_process, tmp_path):
    records = [{"id": "a", "text": ""}, {"id": "b", "text": " "}, {"id": "c", "text": "some tea"}]
    page = tmp_path / "report.html"
    assert ingested(tmp_path, records).report(page)["warnings"][0].startswith("2 of 3 documents")
    assert "from 8 to 15 characters" in page.read_text()
    (tmp_path / "gone.txt").write_text("a\nb\n")
    corpusmill.refresh(tmp_path / "root", delete=tmp_path / "gone.txt", allow_shrink=True)
    warnings = corpusmill.open(tmp_path / "root").report(page)["warnings"]
    assert not any("have no text" in warning for warning in warnings)


def test_csv_lines_end_as_a_shell_expects_and_in_a_file_as_the_standard_says(small_root, tmp_path):
    query = ("sql", small_root, "SELECT 1 AS n, 'a' || chr(13) AS text", "--format", "csv")
    piped = subprocess.run([SCRIPTS / "corpusmill", *query], capture_output=True, check=True)
    assert piped.stdout == b'n,text\n1,"a\r"\n'
    cli(*query, "--output", tmp_path / "rows")
    assert (tmp_path / "rows").read_bytes() == b'n,text\r\n1,"a\r"\r\n'
