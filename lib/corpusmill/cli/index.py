"""The commands for terms and their statistics."""

from collections.abc import Iterator
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import config_file, how_many, opened
from corpusmill.store.records import Json


def _analysis(result: Json) -> Iterator[str]:
    yield f"Normalised: {result['normalised']}"
    yield f"Language: {result['language']}"
    tokens = [token | {"stop": "yes" if token["stop"] else ""} for token in result["tokens"]]
    yield from printing.table(tokens)


def _terms(result: Json | list[Json]) -> Iterator[str]:
    if isinstance(result, list):
        yield from printing.table(result)
        return
    yield from printing.table(result["terms"])
    if result["mutual_information"] is not None:
        yield f"I(D;T) = {result['mutual_information']:.6g} nats"


@command(printing.one_row)
@opened
@click.argument("word")
@click.option("--language", metavar="CODE", help="By default, where most documents have the word.")
def term(corpus: corpusmill.Corpus, word: str, language: str | None) -> Any:
    """Show a word's index term, df, cf and idf."""
    return corpus.term(word, language=language)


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


@command(_analysis)
@click.argument("text")
@click.option("--language", metavar="CODE", help="The text's language. By default it is detected.")
@click.option("--root", help="Analyze as this root's index does.")
@config_file
def analyze(text: str, **options: Any) -> Any:
    """Show what each step of analysis makes of a text."""
    return corpusmill.analyze(text, **options)


COMMANDS = (term, top, keywords, analyze)
