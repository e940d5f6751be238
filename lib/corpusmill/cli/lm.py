"""The `lm` commands. Only `score` and `import` start Spark."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import click

import corpusmill
from corpusmill.api.arguments import OUTPUT_FORMATS
from corpusmill.api.lm import MODEL_KINDS, refuse_neural_backoff
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import (
    config_file,
    how_many,
    input_format,
    opened,
    spark_options,
    which_snapshot,
)
from corpusmill.store.records import Json

_NOT_IN_TOTALS = ("words", "zero_probability")
_NEURAL = (
    "Neural model: {dimensions} dimensions, {hidden} hidden units, {parameters:,} parameters. "
    "Epochs: {epochs:.3g}. Best held-out perplexity: {heldout_perplexity:.1f}. "
    "Weight in this model: {weight:.2f}."
)


_which_kind = click.option(
    "--model",
    "kind",
    type=click.Choice(MODEL_KINDS, case_sensitive=False),
    default="ngram",
    show_default=True,
    help="The other two need the stage nnlm.",
)


def _with_model(ask: Callable[..., Any]) -> Callable[..., Any]:
    @click.argument("model")
    @_which_kind
    @which_snapshot
    @wraps(ask)
    def run(model: str, kind: str, snapshot: int | None, settings: Json, **arguments: Any) -> Any:
        found = corpusmill.open_lm(model, kind=kind, snapshot=snapshot, settings=settings)
        return ask(found, **arguments)

    return run


def _description(model: Json) -> Iterator[str]:
    yield "Order {order}, {smoothing}, {words:,} words.".format_map(model)
    yield "Tokenizer {tokenizer}, sentences {sentences}.".format_map(model["text"])
    rows: list[Json] = [{"order": n, "n-grams": size} for n, size in enumerate(model["ngrams"], 1)]
    for row, discounts in zip(rows, model["discounts"] or (), strict=False):
        row |= dict(zip(("D1", "D2", "D3+"), discounts, strict=True))
    for row, weight in zip(rows, (model["weights"] or ())[1:], strict=False):
        row["weight"] = weight
    yield from printing.table(rows)
    if neural := model.get("neural"):
        yield _NEURAL.format_map(neural)


def _totals(result: Json) -> Iterator[str]:
    return printing.one_row({k: v for k, v in result.items() if k not in _NOT_IN_TOTALS})


def _word_by_word(result: Json) -> Iterator[str]:
    rows = [row | {"oov": "yes" if row["oov"] else ""} for row in result["words"]]
    yield from printing.table(rows)
    yield ""
    yield from _totals(result)


def _sentences(sentences: list[Json]) -> Iterator[str]:
    for each in sentences:
        yield each["text"] + ("" if each["ended"] else " ...")


def _scored(result: Json) -> Iterator[str]:
    yield from printing.accounting(result)
    totals = "Tokens: {tokens:,}, of which {oov:,} unknown. Empty documents: {empty:,}."
    yield totals.format_map(result)
    if result.get("zero_probability"):
        yield f"Documents of probability 0, without a perplexity: {result['zero_probability']:,}."
    if "parts" in result:
        rows = [
            {"part": name, "documents": part["documents"], "perplexity below": part["below"]}
            for name, part in result["parts"].items()
        ]
        yield from printing.table(rows)


def _imported(result: Json) -> Iterator[str]:
    size = f"order {result['order']}, {sum(result['ngrams']):,} n-grams"
    yield f"Wrote {result['output']}: {size}."


@command(printing.one_row)
@opened
@click.argument("words")
@click.option("--start", is_flag=True, help="The words start a sentence.")
@click.option("--end", is_flag=True, help="Score the end of the sentence after them.")
def ngram(corpus: corpusmill.Corpus, words: str, start: bool, end: bool) -> Any:
    """Show an n-gram's count and stupid-backoff score."""
    return corpus.ngram(words, start=start, end=end)


@command(_description)
@_with_model
def describe(model: corpusmill.LanguageModel) -> Any:
    """Show the model's tokenizer, size, and discounts or weights."""
    return model.describe()


@command(_word_by_word)
@click.argument("model")
@click.argument("text")
@click.option("--stupid-backoff", is_flag=True, help="A score from the root's n-gram counts.")
@_which_kind
@which_snapshot
def sentence(model: str, text: str, stupid_backoff: bool, kind: str, **options: Any) -> Any:
    """Show a sentence's log probability word by word, with the order used."""
    if stupid_backoff:
        refuse_neural_backoff(kind)
        return corpusmill.open(model, **options).stupid_backoff(text)
    return corpusmill.open_lm(model, kind=kind, **options).sentence(text)


@command(_totals)
@_with_model
@click.argument("file")
@input_format
def perplexity(model: corpusmill.LanguageModel, file: str, format: str | None) -> Any:
    """Measure the perplexity of a file of raw text."""
    return model.perplexity(file, format=format)


@command(printing.table, "next")
@_with_model
@click.argument("text", default="")
@how_many
@click.option("--all", "everything", is_flag=True, help="Every word that can follow.")
@click.option("--start/--no-start", default=True, help="Whether the text starts a sentence.")
def next_words(
    model: corpusmill.LanguageModel, text: str, k: int, everything: bool, start: bool
) -> Any:
    """List the likeliest words after a text."""
    return model.next(text, None if everything else k, start=start)


@command(_sentences)
@_with_model
@click.option("--prefix", default="", help="The words to start with.")
@click.option("-k", type=click.IntRange(1), default=1, show_default=True, help="How many.")
@click.option("--max-words", type=click.IntRange(1), default=50, show_default=True)
@click.option("--temperature", default=1.0, show_default=True, help="0 takes the likeliest word.")
@click.option("--seed", default=0, show_default=True)
def generate(model: corpusmill.LanguageModel, **options: Any) -> Any:
    """Sample sentences."""
    return model.generate(**options)


@command(printing.table)
@opened
@click.option("--order", type=int, default=2, show_default=True)
@how_many
def top(corpus: corpusmill.Corpus, order: int, k: int) -> Any:
    """List the commonest n-grams of an order, from the root's counts."""
    return corpus.top_ngrams(order, k)


@command(_scored)
@click.argument("model")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...|ROOT")
@click.option("--output", required=True, metavar="FOLDER", help="A new or empty one.")
@_which_kind
@click.option("--split", is_flag=True, help="Into head, middle and tail, by perplexity.")
@click.option("--max-perplexity", type=float, help="Drop documents above it.")
@click.option("--max-oov-rate", type=float, help="Drop those with more unknown words; 0 to 1.")
@click.option("--max-repeated", type=float, help="Drop those with more repeated text; 0 to 1.")
@click.option("--min-tokens", type=int, help="Drop shorter documents.")
@click.option("--max-tokens", type=int, help="Drop longer documents.")
@click.option("--stupid-backoff", is_flag=True, help="A score from MODEL's n-gram counts.")
@click.option(
    "--output-format", type=click.Choice(OUTPUT_FORMATS), default="parquet", show_default=True
)
@click.option("--scores-only", is_flag=True, help="Write ids and scores, without the fields.")
@input_format
@config_file
@which_snapshot
@spark_options
def score(**arguments: Any) -> Any:
    """Score and filter the documents of inputs or a root."""
    return corpusmill.score_corpus(**arguments)


@command(_imported, "import")
@click.argument("file")
@click.option("--out", required=True, metavar="MODEL", help="A new or empty folder.")
@spark_options
def import_arpa(**arguments: Any) -> Any:
    """Make a model of an ARPA file."""
    return corpusmill.import_arpa(**arguments)


@click.group(
    commands=[describe, sentence, perplexity, next_words, generate, top, score, import_arpa]
)
def lm() -> None:
    """Ask a language model, or score a corpus with it.

    MODEL is a root that was built with `--stages lm` or `nnlm`, or a folder from `lm import`.
    """


COMMANDS = (ngram, lm)
