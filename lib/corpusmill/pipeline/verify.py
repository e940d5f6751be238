"""Checking a snapshot: every file against its checksum, and the tables against one another."""

import math
from functools import partial

from corpusmill.errors import CorpusmillError
from corpusmill.pipeline import dag
from corpusmill.pipeline.catalog import require_plugins
from corpusmill.pipeline.stage import Invariant
from corpusmill.store.blocklist import load_blocklist
from corpusmill.store.checksums import DamagedFile, block_list_path, check_whole, read_block_list
from corpusmill.store.concurrency import in_threads
from corpusmill.store.pages import read_pages
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile


def verify_snapshot(snapshot: Snapshot) -> Json:
    """Return what `verify --json` prints. Invariants are tried only if every file is sound."""
    require_plugins(snapshot, "stages")
    storage = snapshot.storage
    try:
        manifests = snapshot.every_manifest()
        read_pages(page for manifest in manifests for page in manifest.pages())
        files = {file.path: file for manifest in manifests for file in manifest.output.files}
        files |= {file.path: file for file in load_blocklist(storage).files}
    except CorpusmillError as error:
        return _result(snapshot, 0, 0, [{"file": None, "problem": str(error)}])
    problems = list(filter(None, in_threads(partial(_problem_with, storage), [*files.values()])))
    if problems:
        return _result(snapshot, len(files), 0, problems)
    invariants = [each for name in snapshot.stages for each in dag.stages()[name].checks(snapshot)]
    problems = [
        {"file": None, "problem": f"{each.what}: {each.first} against {each.second}"}
        for each in invariants
        if not _holds(each)
    ]
    return _result(snapshot, len(files), len(invariants), problems)


def _holds(invariant: Invariant) -> bool:
    _, first, second = invariant
    return math.isclose(first, second) if isinstance(first, float) else first == second


def _result(snapshot: Snapshot, files: int, invariants: int, problems: list[Json]) -> Json:
    counts = {"snapshot": snapshot.number, "files": files, "invariants": invariants}
    return {"ok": not problems, **counts, "problems": problems}


def _problem_with(storage: Storage, file: DataFile) -> Json | None:
    path, problem = file.path, None
    try:
        if check_whole(storage, file) != read_block_list(storage, file):
            path, problem = block_list_path(file) or path, "it is missing or damaged"
    except FileNotFoundError:
        problem = "it is missing"
    except DamagedFile as error:
        problem = str(error)
    except OSError as error:
        problem = f"it cannot be read: {error}"
    return {"file": f"{storage.location}/{path}", "problem": problem} if problem else None
