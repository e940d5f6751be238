"""Java starts early only for a new root, which is checked once."""

import pytest

import corpusmill
from corpusmill.pipeline import new_root

RECORDS = {"a.jsonl": [{"id": "a", "text": "An ant."}]}


def test_a_new_root_is_checked_once(root, monkeypatch):
    listed, visible_names = [], new_root.visible_names
    monkeypatch.setattr(new_root, "visible_names", lambda s: listed.append(s) or visible_names(s))
    root.build(RECORDS)
    assert len(listed) == 1


def test_java_is_launched_early_only_for_a_new_root_and_a_spark_of_our_own(root, monkeypatch):
    launches = []

    def launch(settings):
        launches.append(settings.cores)
        raise corpusmill.CorpusmillError("no Java here")

    monkeypatch.delenv("SPARK_REMOTE", raising=False)
    monkeypatch.setattr("corpusmill.engine.start.needs_java", lambda: True)
    monkeypatch.setattr("corpusmill.engine.start.launched_java", launch)
    root.build(RECORDS, dry_run=True)
    corpusmill.build(root.input, root.folder / "other", stages="ingest", spark=False)
    root.build(settings={"spark": {"cores": 3}})
    root.build()
    root.refresh()
    assert launches == [3]


def test_a_folder_with_other_files_is_refused(root, write):
    write("root/mine.txt", "mine")
    with pytest.raises(corpusmill.InputError, match=r"not empty \(found: mine.txt\)"):
        root.build(RECORDS)
