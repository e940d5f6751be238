"""The commands for statistics and exports. None of them starts Java."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

import corpusmill
from corpusmill.api.exporting import EXPORT_KINDS, SUBGRAPH_NODES
from corpusmill.cli import printing
from corpusmill.cli.asking import opened
from corpusmill.cli.command import command
from corpusmill.cli.options import (
    how_many,
)
from corpusmill.graph.levels import LEVELS
from corpusmill.store.records import Json


def _terms(result: Json | list[Json]) -> Iterator[str]:
    if isinstance(result, list):
        yield from printing.table(result)
        return
    yield from printing.table(result["terms"])
    if result["mutual_information"] is not None:
        yield f"I(D;T) = {result['mutual_information']:.6g} nats"


def _written(result: Json) -> Iterator[str]:
    counts = (f"{n:,} {what}" for what, n in result.items() if what not in ("output", "left_out"))
    yield printing.harmless(f"Wrote {result['output']}: {', '.join(counts)}.")
    if result.get("left_out"):
        yield f"Left out {result['left_out']:,} nodes of lower PageRank. Raise -k for more."


def _degrees(result: Json) -> Iterator[str]:
    """The distributions in ranges that double."""
    yield "{nodes:,} nodes, {edges:,} edges, mean degree {mean:.6g}".format_map(result)
    if result["left_out"]:
        yield f"Pages left out for want of a host: {result['left_out']:,}"
    nodes: Counter[tuple[str, int]] = Counter()
    for side in ("in", "out"):
        yield f"{side.title()}-degree: " + "median {median:,}, max {max:,}".format_map(result[side])
        for row in result[side]["distribution"]:
            nodes[side, row["degree"].bit_length()] += row["nodes"]
    yield from printing.table(
        [
            {
                "degree": f"{1 << bits - 1:,}-{(1 << bits) - 1:,}" if bits > 1 else str(bits),
                "nodes (in)": nodes["in", bits],
                "nodes (out)": nodes["out", bits],
            }
            for bits in sorted({bits for _, bits in nodes})
        ]
    )


@command(_terms)
@opened
@click.option("--by", default="df", metavar="df|cf|idf|information|pmi", show_default=True)
@how_many
@click.option("--min-count", default=10.0, show_default=True, help="For pmi, of a pair.")
def top(corpus: corpusmill.Corpus, by: str, k: int, min_count: float) -> Any:
    """List the commonest, rarest or most informative terms, or collocations by PMI."""
    if by == "pmi":
        return corpus.collocations(k, min_count=min_count)
    return corpus.top_terms(by, k)


@command(printing.table)
@opened
@click.argument("id")
@how_many
def keywords(corpus: corpusmill.Corpus, id: str, k: int) -> Any:
    """List the terms of a document by tf-idf."""
    return corpus.keywords(id, k)


@command(_degrees)
@opened
@click.option("--level", type=click.Choice(list(LEVELS)), default="page", show_default=True)
def degrees(corpus: corpusmill.Corpus, level: str) -> Any:
    """Show how many nodes have each in-degree and out-degree."""
    return corpus.degrees(level=level)


@command(_written)
@opened
@click.argument("kind", type=click.Choice(EXPORT_KINDS))
@click.option(
    "--output",
    required=True,
    metavar="PATH",
    help="For a matrix, .parquet or .npz. For a graph, a folder.",
)
@click.option("--tf", metavar="NAME", help="raw (default), binary, relative, sublinear or max.")
@click.option("--idf", metavar="NAME", help="plain (default), smoothed or none.")
@click.option("--level", type=click.Choice(list(LEVELS)), help="Of a graph; by default page.")
@click.option(
    "-k", type=click.IntRange(1), help=f"The most nodes in GraphML; by default {SUBGRAPH_NODES}."
)
@click.option(
    "--id", "ids", multiple=True, metavar="ID", help="For GraphML, a node with its neighbours."
)
@click.option("--vectors", metavar="KIND", help="For document-vectors: a stage, or a folder.")
@click.option("--pooling", metavar="NAME", help="For document-vectors: mean (default) or sum.")
def export(
    corpus: corpusmill.Corpus, kind: str, output: str, ids: tuple[str, ...], **options: Any
) -> Any:
    """Write the document-term matrix, the index (ciff), links, a model (arpa) or vectors."""
    return corpus.export(kind, output, ids=ids or None, **options)


COMMANDS = (top, keywords, degrees, export)
