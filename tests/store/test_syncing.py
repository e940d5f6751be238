import errno
import os

import pytest

from corpusmill.store.manifest import Output, find_part, reuse_parts
from corpusmill.store.syncing import sync_written


@pytest.mark.parametrize("files", [2, 40])
def test_a_record_appears_only_after_earlier_files_are_on_the_disk(storage, monkeypatch, files):
    sync_written()
    events, link = [], os.link

    monkeypatch.setattr(os, "fsync", lambda _: events.append("synced"))
    monkeypatch.setattr(os, "link", lambda *paths: events.append("linked") or link(*paths))
    for name in map(str, range(files)):
        with storage.write(name) as stream:
            stream.write(b"data")
    assert storage.create("record", b"{}")
    assert events == ["synced"] * (files + 1) + ["linked"]


def test_no_record_follows_a_file_that_could_not_be_flushed(storage, monkeypatch):
    def failing(_):
        monkeypatch.undo()
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", failing)
    with storage.write("a") as stream:
        stream.write(b"data")
    with pytest.raises(OSError, match="Input/output"):
        storage.create("record", b"{}")
    assert storage.read("record") is None


def test_the_parts_of_a_group_before_one_that_fails_are_kept(storage):
    def failing():
        raise ValueError

    first = ({"n": 1}, lambda: Output([], {"made": (1,)}))
    with pytest.raises(ValueError):
        reuse_parts(storage, "stage", [first, ({"n": 2}, failing)])
    assert find_part(storage, "stage", {"n": 2}) is None
    again = reuse_parts(storage, "stage", [({"n": 1}, failing), ({"n": 2}, first[1])])
    assert [each.stats for each in again] == [{"made": [1]}] * 2
