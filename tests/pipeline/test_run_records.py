"""Every run leaves a record, by which a scheduler learns how exactly that run ended."""

import errno
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

import corpusmill
from corpusmill import ConflictError, CorpusmillError, InputError, RejectsError
from corpusmill.cli import main
from corpusmill.store.records import FORMAT
from corpusmill.store.storage import LocalStorage
from tests.support.roots import jsonl, texts, write_files

NAME = "scheduled__2026-01-01T03:00:00+00:00/../1"


@pytest.fixture
def built(root):
    root.build({"a.jsonl": texts("green tea", "black tea")})
    return root


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def assert_recorded(root, kind, run):
    """`check_run` raises what the run raised."""
    with pytest.raises(kind) as raised:
        run()
    with pytest.raises(kind) as checked:
        corpusmill.check_run(root.path, NAME)
    assert (checked.value.exit_code, str(checked.value)) == (kind.exit_code, str(raised.value))
    assert root.open().status()["last_run"]["error"] == str(raised.value)


def test_a_run_is_found_by_its_name_among_others(built):
    before = datetime.now(UTC)
    built.refresh({"b.jsonl": [{"id": "new", "text": "mate"}]}, run_id=NAME)
    with pytest.raises(InputError):
        built.refresh(stages="nonsense", run_id="other")
    record = corpusmill.check_run(built.path, NAME)
    assert (record["run_id"], record["snapshot"], record["published"]) == (NAME, 2, True)
    assert (record["documents"], record["changes"]["added"]) == (3, 1)
    assert before < datetime.fromisoformat(record["ended"]) < datetime.now(UTC)
    with pytest.raises(CorpusmillError, match="no record of the run 'killed'"):
        corpusmill.check_run(built.path, "killed")


def test_names_with_one_hash_are_told_apart(built, monkeypatch):
    monkeypatch.setattr("corpusmill.store.runs.fingerprint", lambda _: "0" * 32)
    built.refresh(run_id="one")
    with pytest.raises(CorpusmillError, match="no record"):
        corpusmill.check_run(built.path, "another")


def test_the_latest_try_counts_although_its_clock_is_behind(built):
    with pytest.raises(InputError):
        built.refresh(stages="nonsense", run_id=NAME)
    failed = max(built.path.glob("runs/*"))
    failed.rename(failed.with_name("2999" + failed.name[4:]))
    built.refresh(run_id=NAME)
    assert corpusmill.check_run(built.path, NAME)["exit_code"] == 0


def test_a_run_with_nothing_to_do(built, log):
    stages = built.open().status()["stages"]
    built.refresh()
    status = built.open().status()
    assert (status["last_run"]["published"], status["last_run"]["snapshot"]) == (False, 1)
    assert status["stages"] == stages
    assert "had nothing to do" in command("status", built.path).stdout


@pytest.mark.parametrize(
    "options",
    [
        {"inputs": "missing.jsonl"},
        {"inputs": [7]},
        {"settings": {"ngrams.ordre": 2}},
        {"settings": {"ngrams.order": 7}},
        {"stages": "pagernak"},
        {"config": "missing.toml"},
        {"config": "input/a.jsonl"},
    ],
    ids=str,
)
def test_bad_arguments_are_recorded(built, options, monkeypatch):
    monkeypatch.chdir(built.folder)
    assert_recorded(built, InputError, lambda: built.refresh(run_id=NAME, **options))


def test_rejects_are_recorded(built):
    files = {"b.jsonl": jsonl([{"id": "new", "text": "mate"}]) + b"{cut\n"}
    assert_recorded(built, RejectsError, lambda: built.refresh(files, run_id=NAME))


def test_a_slip_after_a_failure_leaves_its_rejects(built):
    with pytest.raises(RejectsError):
        built.refresh({"b.jsonl": jsonl([{"id": "new", "text": "mate"}]) + b"{cut\n"})
    with pytest.raises(InputError):
        corpusmill.refresh(built.path, settings={"input.max_rejcts": 1})
    corpusmill.gc(built.path)
    assert len(corpusmill.open(built.path).rejects(last_run=True)) == 1


def test_a_missing_plugin_is_recorded(built, monkeypatch):
    monkeypatch.setattr("corpusmill.pipeline.planner.plugins_of", lambda *_: {"x": "gone-package"})
    built.refresh({"a.jsonl": texts("green tea", "white tea")})
    with pytest.raises(InputError, match="gone-package"):
        built.refresh(run_id=NAME)
    with pytest.raises(InputError, match="gone-package"):
        corpusmill.check_run(built.path, NAME)


def test_a_lost_race_is_recorded(built, log, monkeypatch):
    def overtake(_record):
        log.filters.clear()
        built.refresh(stages="tokenize", run_id="faster")
        return True

    monkeypatch.setattr(log, "filters", [overtake])
    assert_recorded(built, ConflictError, lambda: built.refresh(stages="idf", run_id=NAME))
    assert corpusmill.check_run(built.path, "faster")["snapshot"] == 2


@pytest.mark.parametrize(
    ("error", "message"),
    [(KeyError("slip"), "KeyError: 'slip'"), (KeyboardInterrupt(), "interrupted")],
)
def test_an_unexpected_end_is_recorded(built, monkeypatch, error, message):
    def fail(*_):
        raise error

    monkeypatch.setattr("corpusmill.pipeline.build.run_checked", fail)
    with pytest.raises(type(error)):
        built.refresh(stages="idf", run_id=NAME)
    with pytest.raises(CorpusmillError, match=message):
        corpusmill.check_run(built.path, NAME)


def test_a_dry_run_leaves_nothing(built):
    before, options = contents(built.folder), {"run_id": NAME, "metrics": built.folder / "m.prom"}
    built.refresh(dry_run=True, **options)
    with pytest.raises(InputError):
        built.refresh(dry_run=True, stages="nonsense", **options)
    assert contents(built.folder) == before


def test_a_named_run_makes_a_root_for_its_record(root):
    assert_recorded(root, InputError, lambda: root.build(run_id=NAME))
    assert root.build({"a.jsonl": texts("tea")})["snapshot"] == 1


def test_an_empty_name_is_refused(built):
    with pytest.raises(InputError, match="must be some text"):
        built.refresh(run_id="")


@pytest.mark.parametrize(
    "files",
    [
        {"root": "a file"},
        {"root/notes.txt": "mine"},
        {"root/runs/bm25.run": "mine"},
        {"root/corpusmill.json": "{}"},
        {"root/corpusmill.json": json.dumps({"format": FORMAT + 1})},
    ],
    ids=str,
)
def test_what_is_no_root_of_this_release_is_left_alone(root, files, log, caplog):
    before = contents(write_files(root.folder, files))
    with pytest.raises(CorpusmillError):
        root.build(run_id=NAME)
    assert contents(root.folder) == before
    assert "leaves no record" in caplog.text


def test_a_root_with_a_newer_snapshot_is_left_alone(built):
    write_files(built.path, {"snapshots/00000002.json": json.dumps({"format": FORMAT + 1})})
    before = contents(built.path)
    with pytest.raises(InputError, match="Upgrade"):
        built.refresh(run_id=NAME)
    assert contents(built.path) == before


@pytest.mark.parametrize("half_migrated", [False, True])
def test_a_root_of_format_1_is_left_alone(root, small_root, half_migrated):
    shutil.copytree(Path(__file__).parents[1] / "formats/1", root.path)
    if half_migrated:
        shutil.copy(small_root / "corpusmill.json", root.path)
    before = contents(root.path)
    with pytest.raises(InputError, match="ordre"):
        root.refresh(settings={"ngrams.ordre": 2}, run_id=NAME)
    assert contents(root.path) == before


def test_a_read_only_root_with_nothing_to_do_succeeds(built, log, caplog, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(LocalStorage, "write", refuse)
    assert built.refresh()["published"] is False
    assert "leaves no record" in caplog.text


def test_gc_keeps_only_the_latest_records(built, monkeypatch):
    monkeypatch.setattr("corpusmill.store.garbage._RUN_RECORDS_KEPT", 2)
    for name in "abc":
        built.refresh(run_id=name)
    corpusmill.gc(built.path)
    kept = [json.loads(path.read_text())["run_id"] for path in sorted(built.path.glob("runs/*"))]
    assert kept == ["b", "c"]


def test_the_command_exits_as_the_run_did(built, log):
    failed = command("refresh", built.path, "\x1b[2Jmissing.jsonl", "--run-id", NAME)
    checked = command("check-run", built.path, NAME)
    assert (checked.exit_code, checked.stderr) == (2, failed.stderr)
    assert command("refresh", built.path, "--run-id", NAME).exit_code == 0
    checked = command("check-run", built.path, NAME)
    assert (checked.exit_code, "nothing to do" in checked.stdout) == (0, True)
    assert command("check-run", built.path, "killed").exit_code == 1
