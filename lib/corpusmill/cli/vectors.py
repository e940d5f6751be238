"""The commands for word vectors. None of them starts Java."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import click

import corpusmill
from corpusmill.api.vectors import imported_vectors
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import Decorator, how_many, opened, stacked, which_snapshot
from corpusmill.store.records import Json

_KINDS = "svd, word2vec, glove, nnlm, or a folder from import-vectors."


def _source(help: str) -> Decorator:
    kind = click.option("--vectors", metavar="KIND", help=help)
    return stacked(click.argument("root"), which_snapshot, kind)


def _with_vectors(query: Callable[..., Any]) -> Callable[..., Any]:
    @_source(f"{_KINDS} By default the only one that is built.")
    @wraps(query)
    def run(
        root: str, vectors: str | None, snapshot: int | None, settings: Json, **own: Any
    ) -> Any:
        found = corpusmill.open_vectors(root, vectors, snapshot=snapshot, settings=settings)
        return query(found, **own)

    return run


def _evaluation(results: Json) -> Iterator[str]:
    shown = ("measure", "score", "covered", "total", "coverage")
    rows = [{"file": file, **{key: row[key] for key in shown}} for file, row in results.items()]
    return printing.table(rows)


def _imported(result: Json) -> Iterator[str]:
    yield "Wrote {output}: {words:,} words, {dimensions} dimensions.".format_map(result)


@command(printing.one_row)
@opened
@click.argument("word")
@click.argument("context")
def ppmi(corpus: corpusmill.Corpus, word: str, context: str) -> Any:
    """Show a word pair's count and PPMI."""
    return corpus.ppmi(word, context)


@command(printing.table)
@_source(f"ppmi (the default for a root), {_KINDS}")
@click.argument("word")
@how_many
def similar(root: str, word: str, k: int, vectors: str | None, **options: Any) -> Any:
    """List the words that occur in the most similar contexts."""
    if imported_vectors(root, options["settings"]):
        return corpusmill.open_vectors(root, vectors, **options).similar(word, k)
    return corpusmill.open(root, **options).similar(word, k, vectors=vectors or "ppmi")


@command(printing.table)
@_with_vectors
@click.argument("a")
@click.argument("b")
@click.argument("c")
@how_many
def analogy(vectors: corpusmill.WordVectors, a: str, b: str, c: str, k: int) -> Any:
    """A is to B as C is to what?"""
    return vectors.analogy(a, b, c, k)


@command(printing.one_row)
@_with_vectors
@click.argument("words", nargs=2)
def similarity(vectors: corpusmill.WordVectors, words: tuple[str, str]) -> Any:
    """Show the cosine of two words."""
    return {"words": list(words), "score": vectors.similarity(*words)}


@command(_evaluation, "eval-vectors")
@_with_vectors
@click.argument("files", nargs=-1, required=True)
@click.option("--limit", default=30_000, show_default=True, help="Analogies use so many words.")
def evaluate(vectors: corpusmill.WordVectors, files: tuple[str, ...], limit: int) -> Any:
    """Score vectors on files of judged word pairs, or of analogies."""
    return {file: vectors.evaluate(file, limit=limit) for file in files}


@command(printing.table, "plot-words")
@_with_vectors
@click.argument("words", nargs=-1, required=True)
@click.option("--output", required=True, metavar="PATH", help="A .png, .svg or .pdf file.")
def plot(vectors: corpusmill.WordVectors, words: tuple[str, ...], output: str) -> Any:
    """Draw words in two dimensions."""
    return vectors.plot(words, output)


@command(_imported, "import-vectors")
@click.argument("file")
@click.option("--out", required=True, metavar="FOLDER", help="A new or empty one.")
def import_vectors(**arguments: Any) -> Any:
    """Read word2vec, GloVe or fastText vectors into a folder that serves as a root does."""
    return corpusmill.import_vectors(**arguments)


COMMANDS = (ppmi, similar, similarity, analogy, evaluate, plot, import_vectors)
