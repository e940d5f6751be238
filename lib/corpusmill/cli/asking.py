"""The commands that answer from a snapshot. None of them starts Java."""

from typing import Any

import click

from corpusmill import api
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.graph.reader import MEASURES
from corpusmill.store.records import Json

_root = click.argument("root")
_k = click.option("-k", type=click.IntRange(1), default=10, show_default=True, help="How many.")


@command(printing.status)
@_root
def status(root: str, settings: Json) -> Any:
    """Show the snapshot, its stages, and how the last run ended."""
    return api.open(root, settings=settings).status()


@command(printing.table)
@_root
@click.option("--last-run", is_flag=True, help="Those of the last run, even if it failed.")
def rejects(root: str, last_run: bool, settings: Json) -> Any:
    """List the records that could not be read, and why."""
    return api.open(root, settings=settings).rejects(last_run=last_run)


@command(printing.tables)
@_root
def tables(root: str, settings: Json) -> Any:
    """List the tables; with --json, their Parquet files too."""
    return api.open(root, settings=settings).tables()


@command(printing.one_row)
@_root
@click.argument("word")
def term(root: str, word: str, settings: Json) -> Any:
    """Show a word's index term, df, cf and idf."""
    return api.open(root, settings=settings).term(word)


@command(printing.table)
@_root
@click.argument("query")
@_k
@click.option("--model", type=click.Choice(["bm25"]), expose_value=False, help="The ranking model.")
def search(root: str, query: str, k: int, settings: Json) -> Any:
    """Rank documents for a query with BM25."""
    return api.open(root, settings=settings).search(query, k)


@command(printing.table)
@_root
@click.option("--by", type=click.Choice(list(MEASURES)), default="pagerank", show_default=True)
@_k
@click.option("--all", "everything", is_flag=True, help="Every node.")
def ranks(root: str, by: str, k: int, everything: bool, settings: Json) -> Any:
    """List the best nodes of the link graph."""
    return api.open(root, settings=settings).ranks(by, None if everything else k)


@command(printing.one_row)
@_root
@click.argument("words")
@click.option("--start", is_flag=True, help="The words start a sentence.")
@click.option("--end", is_flag=True, help="Score the end of the sentence after them.")
def ngram(root: str, words: str, start: bool, end: bool, settings: Json) -> Any:
    """Show an n-gram's count and stupid-backoff score."""
    return api.open(root, settings=settings).ngram(words, start=start, end=end)


@command(printing.one_row)
@_root
@click.argument("word")
@click.argument("context")
def ppmi(root: str, word: str, context: str, settings: Json) -> Any:
    """Show a word pair's count and PPMI."""
    return api.open(root, settings=settings).ppmi(word, context)


@command(printing.table)
@_root
@click.argument("word")
@click.option("--vectors", type=click.Choice(["ppmi"]), default="ppmi", show_default=True)
@_k
def similar(root: str, word: str, vectors: str, k: int, settings: Json) -> Any:
    """List the words that occur in the most similar contexts."""
    return api.open(root, settings=settings).similar(word, k, vectors=vectors)


@command(printing.analysis)
@click.argument("text")
@click.option("--root", help="Analyze as this root's index does.")
@click.option("--config", metavar="FILE", help="Settings in TOML.")
def analyze(text: str, root: str | None, config: str | None, settings: Json) -> Any:
    """Show what each step of analysis makes of a text."""
    return api.analyze(text, root=root, config=config, settings=settings)


COMMANDS = (analyze, status, rejects, tables, term, search, ranks, ngram, ppmi, similar)
