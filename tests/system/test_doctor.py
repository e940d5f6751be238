"""The command that tries out a machine."""

from tests.system.processes import cli, cli_json


def test_it_runs_a_spark_task():
    result = cli_json("doctor")
    assert result["ok"]
    assert {"java", "spark"} <= {check["check"] for check in result["checks"] if check["ok"]}


def test_it_stops_at_a_missing_java(no_java):
    last = cli("doctor", code=1, env=no_java).stdout.splitlines()[-1]
    assert last.split()[:2] == ["java", "NO"]
    assert "JAVA_HOME" in last
