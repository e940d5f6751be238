"""`gc` is what frees a full disk, so it must need no space itself."""

import errno

import pytest

import corpusmill
from corpusmill.store.leases import writing
from corpusmill.store.storage import LocalStorage, storage_at
from tests.support.roots import texts


@pytest.fixture
def full(root, monkeypatch):
    """Not even an empty file can be made, until one has been removed."""
    root.build({"a.jsonl": texts("cat")})
    root.refresh({"a.jsonl": texts("horse")})

    def fill():
        write, files = LocalStorage.write, len(list(root.path.rglob("*")))

        def write_if_room(storage, name, durable=True):
            if len(list(root.path.rglob("*"))) >= files:
                raise OSError(errno.ENOSPC, "No space left on device")
            return write(storage, name, durable)

        monkeypatch.setattr(LocalStorage, "write", write_if_room)

    return fill


def test_gc_frees_a_full_disk(root, full):
    full()
    listed = corpusmill.gc(root.path, keep=1, dry_run=True)
    assert corpusmill.gc(root.path, keep=1) == listed | {"dry_run": False}
    assert listed["snapshots"] == [1]
    assert corpusmill.verify(root.path)["ok"]


def test_it_still_leaves_a_running_writer_alone(root, full):
    with writing(storage_at(str(root.path))):
        full()
        result = corpusmill.gc(root.path, keep=1)
    assert (result["busy"], result["files"]) == (True, [])
