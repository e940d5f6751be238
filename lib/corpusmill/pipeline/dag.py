"""The stages, in an order in which each comes after those that it reads from."""

from collections.abc import Iterable
from difflib import get_close_matches

from corpusmill.errors import InputError
from corpusmill.stages import (
    adjacency,
    anchors,
    citations,
    cooccurrence,
    domains,
    embed,
    glove,
    graph,
    hits,
    hosts,
    idf,
    impact,
    index,
    ingest,
    lm,
    ngrams,
    norms,
    pagerank,
    ppmi,
    svd,
    tokenize,
    vocabulary,
    word2vec,
)
from corpusmill.stages.stage import Stage

_MODULES = (
    *(ingest, tokenize, index, idf, norms),
    *(graph, pagerank, hits, adjacency, anchors, citations, impact),
    *(hosts, domains),
    *(vocabulary, ngrams, lm, cooccurrence, ppmi),
    *(svd, word2vec, glove, embed),
)
STAGES: dict[str, Stage] = {module.STAGE.name: module.STAGE for module in _MODULES}
_ON_REQUEST: tuple[str, ...] = ("norms", "anchors", "citations", "impact", "hosts", "domains")
_ON_REQUEST += ("lm", "svd", "word2vec", "glove", "embed")
DEFAULT_STAGES = [name for name in STAGES if name not in _ON_REQUEST]
WRITER_OF = {table.name: stage.name for stage in STAGES.values() for table in stage.writes}


def parents(name: str) -> list[str]:
    return list(dict.fromkeys(WRITER_OF[table.name] for table in STAGES[name].reads))


def lineage(name: str) -> set[str]:
    """The stage and all that it needs."""
    return {name}.union(*map(lineage, parents(name)))


def select(names: Iterable[str] | None) -> list[Stage]:
    """The named stages and what they need; by default, those that run unasked."""
    wanted = {name.strip().lower() for name in names or ()} - {""} or set(DEFAULT_STAGES)
    for name in sorted(wanted - {"all", *STAGES}):
        nearest = get_close_matches(name, STAGES, 1, 0)[0]
        raise InputError(
            f"unknown stage {name!r}. The nearest is {nearest}; all: {', '.join(STAGES)}"
        )
    if "all" in wanted:  # embed needs an extra, a download and hours, so it must be named
        wanted = wanted - {"all"} | STAGES.keys() - {"embed"}
    needed = set().union(*map(lineage, wanted))
    return [stage for name, stage in STAGES.items() if name in needed]
