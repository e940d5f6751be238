"""Whatever stops a refresh, the last snapshot answers as before and a rerun ends as usual."""

import json
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pyspark
import pytest

import corpusmill
from corpusmill.pipeline.dag import default_stages, lineage
from tests.support.roots import ALL_TABLES, Decoded, assert_same, jsonl, stages_that, write_files
from tests.system.processes import cli, run

MISHAPS = Path(__file__).with_name("mishaps.py")

FIRST = [
    {"id": "a", "text": "The cat drinks green tea. The cat sleeps.", "links": ["b", "c"]},
    {"id": "b", "text": "A dog drinks water.", "links": ["c"]},
    {"id": "c", "text": "Green tea and water.", "links": ["a"]},
]
SECOND = [
    {"id": "a", "text": "The fish drinks water. The fish swims.", "links": ["d"]},
    {"id": "d", "text": "A bird drinks green tea.", "links": ["a", "c"]},
]


@dataclass(frozen=True)
class Days:
    """A root before and after an undisturbed refresh."""

    folder: Path
    spark: object

    def copy_to(self, root):
        return shutil.copytree(self.folder / "before", root)

    def command(self, root):
        return "refresh", root, self.folder / "2.jsonl", "--delete", self.folder / "ids.txt"

    def refresh(self, root):
        delete = self.folder / "ids.txt"
        return corpusmill.refresh(root, self.folder / "2.jsonl", delete=delete, spark=self.spark)

    def assert_as(self, day, root):
        ours, theirs = corpusmill.open(root), corpusmill.open(self.folder / day)
        assert_same(Decoded(ours), Decoded(theirs), ALL_TABLES)
        assert ours.search("cat fish tea") == theirs.search("cat fish tea")
        assert ours.status()["records"] == theirs.status()["records"]
        assert corpusmill.verify(root)["problems"] == []


@pytest.fixture(scope="module")
def days(spark, tmp_path_factory):
    files = {"1.jsonl": jsonl(FIRST), "2.jsonl": jsonl(SECOND), "ids.txt": "b\n"}
    folder = write_files(tmp_path_factory.mktemp("days"), files)
    settings = {"cooccurrence.min_count": 1}
    corpusmill.build(folder / "1.jsonl", folder / "before", settings=settings, spark=spark)
    days = Days(folder, spark)
    days.refresh(days.copy_to(folder / "after"))
    return days


@pytest.mark.parametrize(
    "moment",
    [
        pytest.param(moment, marks=[] if moment == "index" else pytest.mark.long)
        for moment in (*default_stages(), "before-publishing", "after-publishing")
    ],
)
def test_the_driver_is_killed(days, tmp_path, moment):
    root = days.copy_to(tmp_path / "root")
    run(sys.executable, MISHAPS, "kill-driver", moment, *days.command(root), code=-signal.SIGKILL)
    days.assert_as("after" if moment == "after-publishing" else "before", root)

    assert not corpusmill.gc(root)["busy"], "the lease of a dead writer holds nothing"
    assert not [*root.glob("leases/*"), *root.glob("scratch/*/*/*")]
    built = set(stages_that("built", days.refresh(root)))
    if moment in default_stages():
        assert built >= {name for name in default_stages() if moment in lineage(name)}
        assert built & lineage(moment) == {moment}
    else:
        assert not built
    days.assert_as("after", root)


@pytest.mark.long
def test_an_executor_is_killed(days, tmp_path):
    root, note, home = days.copy_to(tmp_path / "root"), tmp_path / "killed", tmp_path / "spark"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    env = {"SPARK_HOME": home, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    submit = (home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]", MISHAPS)
    done = run(*submit, "kill-executor", note, *days.command(root), "--json", cwd=tmp_path, env=env)

    assert note.is_symlink() and "ExecutorLostFailure" in done.stdout + done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["changes"]["replaced"] == 1
    days.assert_as("after", root)


@pytest.mark.parametrize(
    "stages", ["idf", pytest.param(",".join(default_stages()), id="all", marks=pytest.mark.long)]
)
def test_a_task_that_is_retried_counts_once(days, tmp_path, stages):
    root = days.copy_to(tmp_path / "root")
    run(sys.executable, MISHAPS, "fail-tasks", stages, *days.command(root))
    days.assert_as("after", root)


@pytest.fixture
def volume(tmp_path):
    folder = tmp_path / "volume"
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        pytest.skip(f"cannot mount a small volume: {done.stderr.strip()}")
    yield folder
    run("umount", folder)


@pytest.mark.parametrize("free_bytes", [40_000, pytest.param(0, marks=pytest.mark.long)])
def test_the_volume_fills_up(volume, days, free_bytes):
    root = days.copy_to(volume / "root")
    (volume / "ballast").write_bytes(bytes(shutil.disk_usage(volume).free - free_bytes))
    done = cli(*days.command(root), code=1)
    assert "No space left" in done.stderr and "Traceback" not in done.stderr
    days.assert_as("before", root)

    (volume / "ballast").unlink()
    days.refresh(root)
    days.assert_as("after", root)
