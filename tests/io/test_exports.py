import errno
import os
from pathlib import Path

import pytest

from corpusmill import CorpusmillError, InputError
from corpusmill.io.exports import ExportFormat, write_export


def export(path, write=lambda draft: draft.write_bytes(b"ours, new")):
    return write_export(
        ExportFormat("test", write, lambda file: file.read(4) == b"ours"), str(path), None
    )


@pytest.mark.parametrize("before", [b"", b"ours, old"])
def test_an_empty_file_or_an_export_is_replaced_through_a_link(tmp_path, before):
    (tmp_path / "file").write_bytes(before)
    (tmp_path / "link").symlink_to("file")
    assert export(tmp_path / "link") == 9
    assert (tmp_path / "link").is_symlink() and (tmp_path / "file").read_bytes() == b"ours, new"


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(OSError(errno.ENOSPC, "full"), CorpusmillError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_leaves_the_earlier_export_and_nothing_else(tmp_path, raised, seen):
    def fail(draft):
        draft.write_bytes(b"ours, ha")
        raise raised

    (tmp_path / "out").write_bytes(b"ours, old")
    with pytest.raises(seen):
        export(tmp_path / "out", fail)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"out": b"ours, old"}


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    def race(draft):
        draft.write_bytes(b"ours")
        (tmp_path / "out").write_bytes(b"a thesis")

    with pytest.raises(InputError, match="is no test export"):
        export(tmp_path / "out", race)
    assert (tmp_path / "out").read_bytes() == b"a thesis"


def test_places_that_are_no_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "file").write_text("text")
    for place in (tmp_path, tmp_path / "pipe", tmp_path / "file" / "out", "ftp://127.0.0.1/out"):
        with pytest.raises(InputError):
            export(place)
    assert export(tmp_path / "new" / "folder" / "out") == 9


def test_a_damaged_root_is_not_blamed_on_the_earlier_export(tmp_path):
    def recognises(file):
        raise CorpusmillError("a table is damaged")

    (tmp_path / "out").write_text("earlier")
    with pytest.raises(CorpusmillError, match="a table is damaged"):
        write_export(ExportFormat("test", Path.touch, recognises), str(tmp_path / "out"), None)
