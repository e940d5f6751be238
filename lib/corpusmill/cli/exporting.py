"""The commands for term statistics and exports. None of them starts Java."""

from collections.abc import Iterator
from typing import Any

import click

from corpusmill import api
from corpusmill.api.exporting import EXPORT_KINDS
from corpusmill.cli import printing
from corpusmill.cli.asking import how_many, opened
from corpusmill.cli.command import command
from corpusmill.store.records import Json


def _terms(result: Json) -> Iterator[str]:
    yield from printing.table(result["terms"])
    if result["mutual_information"] is not None:
        yield f"I(D;T) = {result['mutual_information']:.6g} nats"


def _written(result: Json) -> Iterator[str]:
    yield printing.harmless(
        "Wrote {output}: {documents:,} documents, {terms:,} terms, {postings:,} postings, "
        "{bytes:,} bytes.".format_map(result)
    )


@command(_terms)
@opened
@click.option("--by", default="df", metavar="df|cf|idf|information", show_default=True)
@how_many
def top(corpus: api.Corpus, by: str, k: int) -> Any:
    """List the commonest, rarest or most informative terms."""
    return corpus.top_terms(by, k)


@command(printing.table)
@opened
@click.argument("id")
@how_many
def keywords(corpus: api.Corpus, id: str, k: int) -> Any:
    """List the terms of a document by tf-idf."""
    return corpus.keywords(id, k)


@command(_written)
@opened
@click.argument("kind", type=click.Choice(EXPORT_KINDS))
@click.option("--output", required=True, metavar="PATH", help="For a matrix, .parquet or .npz.")
@click.option("--tf", metavar="NAME", help="raw (default), binary, relative, sublinear or max.")
@click.option("--idf", metavar="NAME", help="plain (default), smoothed or none.")
def export(corpus: api.Corpus, kind: str, output: str, tf: str | None, idf: str | None) -> Any:
    """Write the document-term matrix, or the index as CIFF."""
    return corpus.export(kind, output, tf=tf, idf=idf)


COMMANDS = (top, keywords, export)
