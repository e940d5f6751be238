"""A manifest with many files: a head, and pages that are written and read only as needed."""

import pickle
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from corpusmill.corpus.tables import DOCUMENTS, LIVE, REJECTS, SOURCES
from corpusmill.errors import DamagedRecord
from corpusmill.store import pages
from corpusmill.store.inventory import Inventory
from corpusmill.store.manifest import Manifest, Output, content_fingerprint
from corpusmill.store.paged_table import Totals
from corpusmill.store.records import fingerprint
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile


def file_of(table, part, attempt=0):
    digest = fingerprint([table.name, part, attempt])
    path = f"tables/{table.name}/{f'segment={part}/' if part else ''}{digest}.parquet"
    return DataFile(table.name, part, path, 4, 1000 + int(digest[0], 16), 90, digest, (0,), (3,))


def segments(count, start=0):
    names = [f"s{fingerprint(number)[:16]}" for number in range(start, start + count)]
    return [file_of(table, name) for name in names for table in (DOCUMENTS, LIVE)]


def commit(storage, files, stage="ingest", parts=None):
    cache_key = {"inputs": content_fingerprint(files)}
    return Manifest(stage, cache_key, Output(files, {"kept": 7}), 0).commit(storage, parts)


def opened(storage, *manifests):
    return Snapshot(storage, 1, {}, {}, {each.stage: each.name for each in manifests}, {}, [])


@pytest.fixture
def reads(monkeypatch):
    """How often each page is read."""
    counts, read = Counter(), Storage.read

    def counted(storage, name):
        counts.update([name] if "pages/" in name else [])
        return read(storage, name)

    monkeypatch.setattr(Storage, "read", counted)
    return counts


def test_few_files_stay_in_the_head(storage):
    files = segments(200)
    assert Manifest.load(storage, commit(storage, files).name).output.files == files
    assert len(storage.files("")) == 1


def test_each_table_comes_back_in_its_order(storage):
    files = segments(600) + [file_of(SOURCES, "")] * 60
    files += [file_of(REJECTS, part, attempt) for attempt in range(300) for part in ("", "other")]
    files[5] = replace(files[5], path="elsewhere.bin", origin="edges.tsv", first=("a", 1))
    random.Random(1).shuffle(files)
    snapshot = opened(storage, commit(storage, files))
    tables, listing = snapshot.tables("ingest"), snapshot.manifest("ingest").output.listing
    for table in (DOCUMENTS, LIVE, REJECTS, SOURCES):
        own = tuple(file for file in files if file.table == table.name)
        assert listing.totals()[table.name] == Totals.of(own)
        assert listing.fingerprint(table.name) == content_fingerprint(own)
        assert tables.part("other")[table].files == tuple(f for f in own if f.part == "other")
        assert tables[table].files == own
    assert Counter(tables.files) == Counter(snapshot.manifest("ingest").output.files)
    assert Counter(tables.files) == Counter(files)


def test_only_the_pages_that_are_asked_for_are_read(storage, reads, monkeypatch):
    files = segments(709)
    snapshot = opened(storage, commit(storage, files))
    tables, output = snapshot.tables("ingest"), snapshot.manifest("ingest").output
    part = tables.part(files[0].part).with_mask(None)
    assert (output.stats, output.listing.total().files) == ({"kept": 7}, 1418)
    assert not tables[SOURCES].files and not reads

    assert part[LIVE].files == (files[1],) and reads.total() == 1
    rounds, read_each = [], pages.read_each
    monkeypatch.setattr(pages, "read_each", lambda *a: rounds.append(len(a[2])) or read_each(*a))
    hits = files[::20]
    found = tables.parts_of(DOCUMENTS, [*(file.part for file in hits), "gone"])
    assert [each.files for each in found] == [*((file,) for file in hits), ()]
    assert tables[DOCUMENTS].files == tuple(files[::2])
    assert (rounds, reads.total()) == ([4], 5)


def test_threads_read_each_page_once(storage, reads):
    files = segments(1000)
    snapshot = opened(storage, commit(storage, files))
    with ThreadPoolExecutor(8) as threads:
        found = threads.map(lambda _: snapshot.tables("ingest")[LIVE].files, range(16))
    assert set(found) == {tuple(files[1::2])} and set(reads.values()) == {1}


def test_a_task_gets_only_its_own_files(storage):
    files = segments(1000)
    snapshot = opened(storage, commit(storage, files))
    tables, label = snapshot.tables("ingest"), files[10].part
    for part in (tables.part(label), tables.by_part()[label]):
        sent = pickle.dumps(part)
        assert len(sent) < 1000 and pickle.loads(sent).files == tuple(files[10:12])
    unread = opened(storage, snapshot.manifest("ingest"))
    unread.manifest("ingest")
    assert pickle.loads(pickle.dumps(unread)).tables("ingest").files == tables.files


def test_a_small_change_writes_few_pages(storage):
    files = segments(5000)
    commit(storage, files)
    before = set(storage.files(""))
    files[101] = file_of(LIVE, files[101].part, attempt=1)
    del files[4000:4002]
    changed = commit(storage, files + segments(1, start=5000))
    written = set(storage.files("")) - before
    assert len(before) > 60 and len(written) <= 1 + 1 + 4 + 2
    assert max(file.size_bytes for file in written) < 30_000
    assert storage.sizes([changed.name])[0] < 4000


def test_a_page_is_checked_and_missed(storage, monkeypatch):
    monkeypatch.setattr(Inventory, "missing", lambda *_: [])
    manifest = commit(storage, segments(300))
    name = manifest.pages()[0].name
    storage.overwrite(name, storage.read(name).replace(b'"rows": 4', b'"rows": 5'))
    with pytest.raises(DamagedRecord, match=name):
        opened(storage, manifest).tables("ingest")[DOCUMENTS]
    assert manifest.is_intact(Inventory(storage))
    storage.delete(name)
    assert not manifest.is_intact(Inventory(storage))


def test_only_parts_that_the_files_bear_out_are_listed(storage):
    files = segments(300)
    parts = {
        "whole": Output(files[:2], {"tokens": 3}, ["a warning"]),
        "empty": Output([], {"tokens": 0}),
        "of two segments": Output(files[2:6]),
        "not kept": Output([file_of(LIVE, files[8].part, attempt=1)]),
    }
    manifest = Manifest.load(storage, commit(storage, files, parts=parts).name)
    known = manifest.known_parts([*parts, "unknown"])
    assert known == [parts["whole"], parts["empty"], None, None, None]
