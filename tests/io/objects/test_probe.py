"""The checks that `doctor` makes of the place of a root."""

import errno
import os

import pytest

from corpusmill.api.doctor import outcome_of
from corpusmill.errors import CorpusmillError
from corpusmill.store.probe import probes
from corpusmill.store.storage import storage_at
from tests.system.identity_service import only_these_credentials
from tests.system.object_store import KEY, SECRET

RIGHTS = ["list", "write", "read", "delete", "atomic create"]


def run(storage):
    """The details of the checks that pass, and the messages of those that fail."""
    passed, failed = {}, {}
    for name, check in probes(storage).items():
        try:
            passed[name] = check()
        except CorpusmillError as error:
            failed[name] = str(error)
    for said in (*passed.values(), *failed.values()):
        assert not [secret for secret in (KEY, SECRET, "dummy-token", "\n") if secret in said]
    return passed, failed


@pytest.mark.parametrize("root", ["new/root", "live"])
def test_a_folder_is_left_as_it_was(tmp_path, write, root):
    write("live/scratch/run/file", "a run is at work")
    before = set(tmp_path.rglob("*"))
    passed, failed = run(storage_at(str(tmp_path / root)))
    assert (list(passed), failed) == (RIGHTS, {}) and passed["atomic create"] == "by hard links"
    assert set(tmp_path.rglob("*")) == before


def test_a_folder_without_hard_links(storage, monkeypatch):
    def link(*_):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    monkeypatch.setattr(os, "link", link)
    _, failed = run(storage)
    assert list(failed) == ["atomic create"] and "hard links" in failed["atomic create"]


def test_a_file_is_no_place_for_a_root(write):
    assert list(run(storage_at(write("file", "mine")))[1]) == RIGHTS


@pytest.mark.parametrize("files", [{}, {"root/corpusmill.json": b"{}"}])
def test_a_bucket_is_left_as_it_was(cloud, files):
    cloud.put(files)
    passed, failed = run(cloud.storage.within("root"))
    assert (list(passed), failed) == (["credentials", "endpoint", *RIGHTS], {})
    assert (passed["credentials"], passed["endpoint"].removeprefix(cloud.proxy.endpoint)) == {
        "s3": ("from the environment; they do not expire", ", region us-east-1"),
        "gs": ("from GOOGLE_APPLICATION_CREDENTIALS; renewed in time", ""),
    }[cloud.scheme]
    assert cloud.contents() == files


@pytest.mark.parametrize(
    ("is_refused", "expected"),
    [
        (lambda request: "list-type" in request.path, ["list", "read"]),
        (lambda request: request.method == "PUT", RIGHTS[1:]),
        (lambda request: request.headers["Range"], ["read"]),
        (lambda request: request.method == "DELETE", ["delete"]),
        (lambda request: request.headers["If-None-Match"], ["atomic create"]),
    ],
)
def test_a_missing_right_fails_the_checks_that_need_it(s3, is_refused, expected):
    s3.proxy.fault = lambda request: 403 if is_refused(request) else None
    assert list(run(s3.storage)[1]) == expected
    assert "delete" in expected or s3.contents() == {}


def test_a_store_that_ignores_conditions(s3, monkeypatch):
    monkeypatch.setattr(s3.server, "ignores_conditions", True)
    assert list(run(s3.storage)[1]) == ["atomic create"]


def test_a_missing_bucket(s3):
    assert (
        "there is no bucket"
        in run(storage_at("s3://absent/root", s3.proxy.endpoint))[1]["endpoint"]
    )


def test_credentials_that_will_just_expire(s3, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "dummy-token")
    _, failed = run(s3.storage)
    assert list(failed) == ["credentials"] and "nothing renews" in failed["credentials"]
    outcome = outcome_of(list(probes(s3.storage).items()))
    assert not outcome["ok"] and outcome["checks"][-1]["check"] == "atomic create"


def test_no_credentials(s3, identity, tmp_path):
    with only_these_credentials(identity.environment(tmp_path)):
        assert "Looked for: AWS_ACCESS_KEY_ID" in run(s3.storage)[1]["credentials"]
