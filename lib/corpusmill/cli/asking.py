"""The commands that answer from a snapshot. None of them starts Java."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing, summaries
from corpusmill.cli.command import command
from corpusmill.cli.options import (
    config_file,
    how_many,
    which_snapshot,
)
from corpusmill.graph.levels import LEVELS
from corpusmill.graph.reader import MEASURES
from corpusmill.store.records import Json


def opened(ask: Callable[..., Any]) -> Callable[..., Any]:
    @click.argument("root")
    @which_snapshot
    @wraps(ask)
    def run(root: str, snapshot: int | None, settings: Json, **arguments: Any) -> Any:
        return ask(corpusmill.open(root, snapshot=snapshot, settings=settings), **arguments)

    return run


def _impact(rows: Sequence[Json]) -> Iterator[str]:
    return printing.table([row | {"year": str(row["year"])} for row in rows])


def _analysis(result: Json) -> Iterator[str]:
    yield f"Normalised: {printing.harmless(result['normalised'])}"
    yield from printing.table(
        [token | {"stop": "yes" if token["stop"] else ""} for token in result["tokens"]]
    )


@command(summaries.status)
@opened
def status(corpus: corpusmill.Corpus) -> Any:
    """Show the snapshot, its stages, and how the last run ended."""
    return corpus.status()


@command(printing.table)
@opened
@click.option("--last-run", is_flag=True, help="Those of the last run, even if it failed.")
def rejects(corpus: corpusmill.Corpus, last_run: bool) -> Any:
    """List the records that could not be read, and why."""
    return corpus.rejects(last_run=last_run)


@command(summaries.tables)
@opened
def tables(corpus: corpusmill.Corpus) -> Any:
    """List the tables; with --json, their Parquet files too."""
    return corpus.tables()


@command(printing.one_row)
@opened
@click.argument("word")
def term(corpus: corpusmill.Corpus, word: str) -> Any:
    """Show a word's index term, df, cf and idf."""
    return corpus.term(word)


@command(printing.table)
@opened
@click.option("--by", type=click.Choice(list(MEASURES)), default="pagerank", show_default=True)
@how_many
@click.option("--all", "everything", is_flag=True, help="Every node.")
@click.option("--level", type=click.Choice(list(LEVELS)), default="page", show_default=True)
@click.option("--query", help="Rank the authorities or hubs around this query's results.")
def ranks(corpus: corpusmill.Corpus, by: str, k: int, everything: bool, **options: Any) -> Any:
    """List the best nodes of the link graph."""
    return corpus.ranks(by, None if everything else k, **options)


@command(_impact)
@opened
@click.option("--venue", help="Only this one.")
@click.option("--year", type=int, help="Only this one.")
def impact(corpus: corpusmill.Corpus, venue: str | None, year: int | None) -> Any:
    """List the impact factor of each venue and year."""
    return corpus.impact(venue=venue, year=year)


@command(printing.one_row)
@opened
@click.argument("words")
@click.option("--start", is_flag=True, help="The words start a sentence.")
@click.option("--end", is_flag=True, help="Score the end of the sentence after them.")
def ngram(corpus: corpusmill.Corpus, words: str, start: bool, end: bool) -> Any:
    """Show an n-gram's count and stupid-backoff score."""
    return corpus.ngram(words, start=start, end=end)


@command(printing.one_row)
@opened
@click.argument("word")
@click.argument("context")
def ppmi(corpus: corpusmill.Corpus, word: str, context: str) -> Any:
    """Show a word pair's count and PPMI."""
    return corpus.ppmi(word, context)


@command(_analysis)
@click.argument("text")
@click.option("--root", help="Analyze as this root's index does.")
@config_file
def analyze(text: str, root: str | None, config: str | None, settings: Json) -> Any:
    """Show what each step of analysis makes of a text."""
    return corpusmill.analyze(text, root=root, config=config, settings=settings)


COMMANDS = (analyze, status, rejects, tables, term, ranks, impact, ngram, ppmi)
