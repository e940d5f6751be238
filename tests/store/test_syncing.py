import errno
import os
import time

import pytest


def test_a_record_appears_only_after_the_files_before_it_are_on_the_disk(storage, monkeypatch):
    events, link = [], os.link

    def slow_sync(_):
        time.sleep(0.05)
        events.append("synced")

    monkeypatch.setattr(os, "fsync", slow_sync)
    monkeypatch.setattr(os, "link", lambda *paths: events.append("linked") or link(*paths))
    for name in "ab":
        with storage.write(name) as stream:
            stream.write(b"data")
    assert storage.create("record", b"{}")
    assert events == ["synced"] * 3 + ["linked"]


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
