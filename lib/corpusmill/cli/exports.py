"""The command that writes parts of a root in the formats of other tools."""

from collections.abc import Iterator
from typing import Any

import click

import corpusmill
from corpusmill.api.arguments import OUTPUT_FORMATS
from corpusmill.api.exports import built_in_exports
from corpusmill.api.graph import SUBGRAPH_NODES
from corpusmill.cli.command import command
from corpusmill.cli.options import opened, spark_options
from corpusmill.graph.levels import LEVELS
from corpusmill.store.records import Json


def _written(result: Json) -> Iterator[str]:
    counts = (f"{n:,} {what}" for what, n in result.items() if what not in ("output", "left_out"))
    yield f"Wrote {result['output']}: {', '.join(counts)}."
    if result.get("left_out"):
        yield f"Left out {result['left_out']:,} nodes of lower PageRank. Raise -k for more."


@command(_written)
@opened
@click.argument("kind", metavar="{" + "|".join(built_in_exports()) + "}")
@click.option(
    "--output",
    required=True,
    metavar="PATH",
    help="For a matrix, .parquet or .npz. For documents or a graph, a folder.",
)
@click.option(
    "--format", type=click.Choice(OUTPUT_FORMATS), help="Of documents; by default parquet."
)
@click.option("--where", metavar="SQL", help="A condition on the columns of the view `documents`.")
@click.option("--dropped", is_flag=True, help="The documents that filters drop, with the reason.")
@click.option("--mask-addresses", is_flag=True, help="Replace e-mail and IP addresses.")
@spark_options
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
    """Write documents, the term matrix, the index (ciff), links, a model (arpa) or vectors."""
    return corpus.export(kind, output, ids=ids or None, **options)


COMMANDS = (export,)
