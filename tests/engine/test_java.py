"""A launch that fails at any step leaves nothing behind."""

import errno
import os
import subprocess
import sys
import tempfile

import pytest

from corpusmill.engine import java
from corpusmill.errors import CorpusmillError


@pytest.fixture(autouse=True)
def idle_java(monkeypatch, tmp_path):
    """In place of Spark, a program that waits for the end of its input."""
    program = tmp_path / "spark-submit"
    program.write_text("#!/bin/sh\nread -r line\n")
    program.chmod(0o700)
    monkeypatch.setattr(java, "find_java", lambda: sys.executable)
    monkeypatch.setattr(java, "spark_submit", lambda: program)


@pytest.mark.parametrize("processes", range(3))
@pytest.mark.parametrize(
    ("error", "raised"),
    [(OSError(errno.EAGAIN, "no more"), CorpusmillError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_process_that_cannot_start_ends_the_earlier_ones(monkeypatch, processes, error, raised):
    started, folders, popen, mkdtemp = [], [], subprocess.Popen, tempfile.mkdtemp

    def start(*arguments, **options):
        if len(started) == processes:
            raise error
        started.append(popen(*arguments, **options))
        return started[-1]

    def make_folder(**options):
        folders.append(mkdtemp(**options))
        return folders[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(tempfile, "mkdtemp", make_folder)
    with pytest.raises(raised):
        java.Java({})
    assert all(process.poll() is not None for process in started)
    assert list(map(os.path.exists, folders)) == [False]


def test_a_temporary_folder_that_cannot_be_made_is_one_line(monkeypatch):
    def refuse(**_):
        raise OSError(errno.EROFS, "Read-only file system", "/tmp")

    monkeypatch.setattr(tempfile, "mkdtemp", refuse)
    with pytest.raises(CorpusmillError, match=r"Spark did not start: .*Read-only.*/tmp"):
        java.Java({})
