"""Scoring, importing, training, predicting and batch search resume and take a lease."""

import itertools
import shutil

import pytest

import corpusmill
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.store.leases import hold
from corpusmill.store.storage import LocalStorage, storage_at
from tests.support.labelled import labelled
from tests.support.roots import demo_records, jsonl, write_files

SMALL_SEGMENTS = {"spark.task_memory": "64KB"}
JOBS = ["score", "score by join", "stupid backoff", "import", "train", "predict", "search"]


class Failing(InlineExecutor):
    """Counts the tasks that it runs, and fails in place of one."""

    def __init__(self, at=None, partitions=None, meanwhile=lambda: None):
        super().__init__(256 << 20, partitions, slots=4)
        self.tasks, self._at, self._meanwhile = 0, at, meanwhile

    def map(self, work, items):
        return [self._run(work, item) for item in items]

    def _run(self, work, item):
        self._meanwhile()
        if self.tasks == self._at:
            raise corpusmill.CorpusmillError("a machine is lost")
        self.tasks += 1
        return work(item)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    topics = [{"_id": str(n), "text": r["title"]} for n, r in enumerate(demo_records())]
    files = {"a.jsonl": demo_records(), "labelled.jsonl": labelled(), "topics.jsonl": topics}
    write_files(folder, {name: jsonl(records) for name, records in files.items()})
    options = {"stages": "idf,ngrams,lm", "settings": SMALL_SEGMENTS, "spark": False}
    corpusmill.build(folder / "a.jsonl", folder / "root", **options)
    corpusmill.open(folder / "root").export("arpa", folder / "model.arpa")
    corpusmill.train_classifier(folder / "labelled.jsonl", "label", folder / "model", spark=False)
    return folder


def run(job, folder, out, root=None, **executor):
    """Returns the tasks that it took."""
    root = root or folder / "root"
    spark = Failing(partitions=2 if job == "score by join" else None, **executor)
    if job == "import":
        corpusmill.import_arpa(folder / "model.arpa", out, spark=spark)
    elif job == "train":
        corpusmill.train_classifier(folder / "labelled.jsonl", "label", out, spark=spark)
    elif job == "predict":
        corpusmill.open_model(folder / "model").predict_corpus(root, out, spark=spark)
    elif job == "search":
        out.mkdir(exist_ok=True)
        corpusmill.search_topics(root, folder / "topics.jsonl", out / "run", spark=spark)
    else:
        options = {"stupid_backoff": True} if job == "stupid backoff" else {"split": True}
        corpusmill.score_corpus(root, root, out, output_format="jsonl", spark=spark, **options)
    return spark.tasks


def contents(out):
    """The names of a model's files are random, and its record lists them."""
    files = (path for path in out.rglob("*") if path.is_file() and path.suffix != ".json")
    return sorted(path.read_bytes() for path in files)


@pytest.mark.parametrize("job", JOBS)
def test_a_job_goes_on_from_where_it_failed(folder, tmp_path, job):
    whole = run(job, folder, tmp_path / "whole")
    for at in sorted({1, whole // 3, whole // 2, whole - 1}):
        out = tmp_path / str(at)
        if job == "import":  # its last tasks are those of a shuffle
            with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
                patch.setattr(Failing, "shuffle", lambda *_: 1 / 0)
                run(job, folder, out)
        else:
            with pytest.raises(corpusmill.CorpusmillError, match="lost"):
                run(job, folder, out, at=at)
        assert all(path.name.startswith(".") for path in out.iterdir())
        rerun = run(job, folder, out)
        assert contents(out) == contents(tmp_path / "whole")
    assert rerun < whole


@pytest.mark.parametrize("job", ["score", "predict", "search"])
def test_a_rerun_writes_nothing_that_was_blocked_meanwhile(folder, tmp_path, job):
    root = shutil.copytree(folder / "root", tmp_path / "root")
    with pytest.raises(corpusmill.CorpusmillError, match="lost"):
        run(job, folder, tmp_path / "out", root, at=run(job, folder, tmp_path / "before", root) - 1)
    write_files(tmp_path, {"block.txt": demo_records()[0]["id"]})
    corpusmill.refresh(root, block=tmp_path / "block.txt", spark=False)
    corpusmill.rollback(root, spark=False)
    run(job, folder, tmp_path / "out", root)
    run(job, folder, tmp_path / "after", root)
    assert contents(tmp_path / "out") == contents(tmp_path / "after")
    assert contents(tmp_path / "out") != contents(tmp_path / "before")


@pytest.mark.parametrize("job", JOBS)
def test_two_jobs_cannot_share_an_output(folder, tmp_path, job):
    work = tmp_path / "out" / (".corpusmill-work-run" if job == "search" else ".corpusmill-work")
    with (
        hold(storage_at(str(work)), "writer"),
        pytest.raises(corpusmill.ConflictError, match="another job"),
    ):
        run(job, folder, tmp_path / "out")


@pytest.mark.parametrize("job", ["score", "predict", "search"])
def test_a_job_holds_a_lease_on_the_root_that_it_reads(folder, tmp_path, job):
    seen = []
    run(job, folder, tmp_path / "out", meanwhile=lambda: seen.append(leases(folder)))
    assert all(seen) and not leases(folder)


@pytest.mark.parametrize("job", ["score", "import", "train", "predict"])
def test_a_job_goes_on_after_failing_while_it_delivers(folder, tmp_path, monkeypatch, job):
    moves, move = itertools.count(), LocalStorage.move
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(LocalStorage, "move", lambda *given: 1 / (1 - next(moves)) and move(*given))
        run(job, folder, tmp_path / "out")
    assert any(not path.name.startswith(".") for path in (tmp_path / "out").iterdir())
    run(job, folder, tmp_path / "out")
    run(job, folder, tmp_path / "whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
    with pytest.raises(corpusmill.InputError, match="not empty"):
        run(job, folder, tmp_path / "out")


@pytest.mark.parametrize("options", [{"format": "lines"}, {"settings": {"input.text_field": "id"}}])
def test_a_rerun_does_not_inherit_how_the_input_was_read(folder, tmp_path, options):
    def score(out, spark, **given):
        model, corpus = folder / "root", folder / "a.jsonl"
        return corpusmill.score_corpus(model, corpus, tmp_path / out, spark=spark, **given)

    counting = Failing()
    other = score("other", counting, **options)
    with pytest.raises(corpusmill.CorpusmillError, match="lost"):
        score("out", Failing(at=counting.tasks - 1), **options)
    assert score("out", False)["tokens"] == score("fresh", False)["tokens"] != other["tokens"]


def leases(folder):
    return list((folder / "root" / "leases").iterdir())
