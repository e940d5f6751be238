import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from threading import Barrier

import pytest

from corpusmill.errors import ConflictError, CorpusmillError, InputError
from corpusmill.store.manifest import Manifest, Output
from corpusmill.store.records import FORMAT
from corpusmill.store.snapshot import Snapshot, latest_snapshot

FIRST = "snapshots/00000001.json"


def snapshot(storage, number=1, settings=None, stages=None, behind=None):
    return Snapshot(
        storage, number, {"inputs": {"in": None}}, settings or {}, stages or {}, behind or {}, []
    )


def test_the_highest_number_is_the_latest(storage):
    assert latest_snapshot(storage) is None
    published = [snapshot(storage, number, {"n": number}) for number in (2, 9, 10)]
    for one in published:
        one.publish()
    storage.create("snapshots/00000011.json.0a1b.tmp", b"{")
    assert latest_snapshot(storage) == published[2]


def test_exactly_one_racing_publisher_wins(storage):
    start = Barrier(8)

    def publish(writer):
        start.wait(timeout=30)
        try:
            snapshot(storage, settings={"writer": writer}).publish()
        except ConflictError:
            return []
        return [writer]

    with ThreadPoolExecutor(8) as pool:
        winners = [writer for won in pool.map(publish, range(8)) for writer in won]
    assert winners == [latest_snapshot(storage).settings["writer"]]
    assert storage.names("snapshots") == ["00000001.json"]


def test_a_newer_format_is_refused(storage):
    storage.create(FIRST, json.dumps({"format": FORMAT + 1, "unheard_of": 1}).encode())
    with pytest.raises(InputError, match=f"version {FORMAT + 1}.*Upgrade"):
        latest_snapshot(storage)


@pytest.mark.parametrize("content", [b"", b'{"format": 1', b"[]", b"{}", b"\xff"])
def test_a_damaged_record_is_named(storage, content):
    storage.create(FIRST, content)
    with pytest.raises(CorpusmillError, match=f"{FIRST} is damaged"):
        latest_snapshot(storage)


def test_any_flipped_bit_in_a_record_is_noticed(storage):
    snapshot(storage, settings={"search.k1": 1.2}).publish()
    path = Path(storage.location, FIRST)
    sound = path.read_bytes()
    for at, bit in product(range(len(sound)), (1, 2, 32)):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ bit]) + sound[at + 1 :])
        with pytest.raises(CorpusmillError, match=FIRST):
            latest_snapshot(storage)


def test_a_stage_that_is_behind_sees_the_builds_that_it_read(storage):
    old, new = (
        Manifest("tokenize", {"settings": {"text.sentences": rule}}, Output([]), 0).commit(storage)
        for rule in ("lines", "auto")
    )
    behind = {"ngrams": {"tokenize": old.name}}
    snapshot(storage, stages={"tokenize": new.name}, behind=behind).publish()
    opened = latest_snapshot(storage)
    assert opened.section("text", "tokenize") == {"sentences": "auto"}
    assert opened.section("text", "tokenize", seen_by="ngrams") == {"sentences": "lines"}


def test_a_missing_stage_says_how_to_build_it(storage):
    with pytest.raises(InputError, match=r"corpusmill build .* --stages ppmi"):
        snapshot(storage).manifest("ppmi")
