"""Checking a snapshot: every file against its checksum, and the tables against one another."""

import math
from collections.abc import Iterator

import numpy as np

from corpusmill.corpus import tables as corpus
from corpusmill.corpus.segments import segments_with
from corpusmill.errors import CorpusmillError
from corpusmill.graph import tables as graph
from corpusmill.graph.levels import DOMAIN, HOST, PAGE, Level
from corpusmill.index import tables as index
from corpusmill.lm.tables import NGRAMS
from corpusmill.store.arrays import to_numpy
from corpusmill.store.blocklist import load_blocklist
from corpusmill.store.checksums import DamagedFile, block_list_path, check_whole, read_block_list
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.vectors import tables as vectors

Claim = tuple[str, float, float]
"""What should be equal, and the two figures."""


def verify(snapshot: Snapshot) -> Json:
    storage = snapshot.storage
    try:
        files = {f.path: f for manifest in snapshot.every_manifest() for f in manifest.output.files}
        files |= {file.path: file for file in load_blocklist(storage).files}
    except CorpusmillError as error:
        return _result(snapshot, 0, 0, [{"file": None, "problem": str(error)}])
    problems = [found for file in files.values() for found in _problems_with(storage, file)]
    claims = [] if problems else list(_claims(snapshot))
    problems += [
        {"file": None, "problem": f"{what}: {first} against {second}"}
        for what, first, second in claims
        if not (first == second or (isinstance(first, float) and math.isclose(first, second)))
    ]
    return _result(snapshot, len(files), len(claims), problems)


def _result(snapshot: Snapshot, files: int, invariants: int, problems: list[Json]) -> Json:
    counts = {"snapshot": snapshot.number, "files": files, "invariants": invariants}
    return {"ok": not problems, **counts, "problems": problems}


def _problems_with(storage: Storage, file: DataFile) -> Iterator[Json]:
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
    if problem:
        yield {"file": f"{storage.location}/{path}", "problem": problem}


def _sum(stored: StoredTable, name: str, power: int = 1) -> float:
    return sum((to_numpy(rows[0]) ** power).sum().item() for rows in stored.batches([name]))


def _level_claims(t: Tables, level: Level, below: Level, left_out: int) -> Iterator[Claim]:
    nodes, edges, members = t[level.nodes], t[level.edges].rows, f"{below.name}s"
    yield (
        f"the {members} in {level.stage}, and those not left out",
        _sum(nodes, members),
        t[below.nodes].rows - left_out,
    )
    for name in ("in_degree", "out_degree"):
        yield f"{name} and edges of {level.stage}", _sum(t[level.degrees], name), edges
    total = _sum(t[level.pagerank], "pagerank")
    yield f"the sum of the PageRank of {level.stage}", total, min(nodes.rows, 1)
    for name in ("authority", "hub"):
        squares = _sum(t[level.hits], name, 2)
        yield f"the squared length of {name} of {level.stage}", squares, min(edges, 1)


def _claims(snapshot: Snapshot) -> Iterator[Claim]:
    def tables(stage: str, *upstream: str) -> Iterator[Tables]:
        if stage in snapshot.stages:
            yield snapshot.tables(stage, *upstream)

    for t in tables("ingest"):
        live = sum(int(segment.live().sum()) for segment in segments_with(t, corpus.DOCUMENTS))
        kept = snapshot.manifest("ingest").output.stats["records"]["kept"]
        yield "live rows and documents kept", live, kept
        yield "rows of live and documents", t[corpus.LIVE].rows, t[corpus.DOCUMENTS].rows
    for t in tables("tokenize"):
        yield (
            "sentence lengths and tokens",
            _sum(t[corpus.SENTENCES], "length"),
            t[corpus.TOKENS].rows,
        )
    for t in tables("index"):
        yield (
            "postings of terms and postings",
            _sum(t[index.TERMS], "postings"),
            t[index.POSTINGS].rows,
        )
        yield "tf and positions", _sum(t[index.POSTINGS], "tf"), t[index.POSITIONS].rows
    for t in tables("idf", "index", "ingest"):
        occurrences = 0
        for segment in segments_with(t, index.POSTINGS):
            rows, tf = map(to_numpy, segment[index.POSTINGS].read(["row", "tf"]).columns)
            occurrences += int(tf[segment.live()[rows]].sum(dtype=np.int64))
        yield "cf and the tf of live documents", _sum(t[index.IDF], "cf"), occurrences
    for t in tables("norms", "index"):
        yield "rows of norms and lengths", t[index.NORMS].rows, t[index.LENGTHS].rows
    for t in tables("anchors"):
        length = snapshot.manifest("anchors").output.stats["length"]
        counted = t[index.ANCHOR_POSTINGS].batches(["stop", "tf"], groups_at_once=64)
        occurrences = sum(int(to_numpy(r["tf"])[~to_numpy(r["stop"])].sum()) for r in counted)
        yield "the tf and the length of anchor text", occurrences, length
        yield "anchor lengths and their total", _sum(t[index.ANCHOR_LENGTHS], "length"), length
    for t in tables("graph"):
        if t[graph.DOCUMENT_NODES].files:
            nodes = (to_numpy(rows[0]) for rows in t[graph.DOCUMENT_NODES].batches(["node"]))
            yield (
                "rows with a node, and nodes that are documents",
                sum(int((some >= 0).sum()) for some in nodes),
                _sum(t[graph.NODES], "documents"),
            )
        for name in ("in_degree", "out_degree"):
            yield f"{name} and edges", _sum(t[graph.DEGREES], name), t[graph.EDGES].rows
    for t in tables("pagerank", "graph"):
        yield (
            "the sum of PageRank",
            _sum(t[graph.PAGERANK], "pagerank"),
            min(t[graph.NODES].rows, 1),
        )
    for t in tables("hits", "graph"):
        for name in ("authority", "hub"):
            yield (
                f"the squared length of {name}",
                _sum(t[graph.HITS], name, 2),
                min(t[graph.EDGES].rows, 1),
            )
    for level, below in ((HOST, PAGE), (DOMAIN, HOST)):
        for t in tables(level.stage, below.stage):
            left_out = snapshot.manifest(level.stage).output.stats["left_out"]
            yield from _level_claims(t, level, below, left_out)
    for t in tables("ngrams", "vocabulary"):
        if snapshot.section("ngrams", "ngrams")["min_count"] == 1 and t[NGRAMS[1]].rows:
            words, total = (
                _sum(t[corpus.VOCABULARY], "count"),
                snapshot.manifest("ngrams").output.stats["total"],
            )
            yield (
                "unigrams, and words with two markers a sentence",
                _sum(t[NGRAMS[1]], "count"),
                2 * total - words,
            )
    for t in tables("cooccurrence"):
        yield (
            "pair counts and marginals",
            _sum(t[vectors.COOCCURRENCE], "count"),
            _sum(t[vectors.MARGINALS], "total"),
        )
    for t in tables("ppmi"):
        yield "PPMI by word and by context", t[vectors.PPMI].rows, t[vectors.PPMI_BY_CONTEXT].rows
