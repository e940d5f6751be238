"""The commands that find documents."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import click

import corpusmill
from corpusmill.api.search import RELATIONS
from corpusmill.cli import printing
from corpusmill.cli.command import command, show_error
from corpusmill.cli.options import how_many, opened, ranking_options
from corpusmill.cli.printing import escape_control_chars
from corpusmill.errors import InputError
from corpusmill.search.searcher import MODELS
from corpusmill.store.records import Json


def _lines(answer: Json | list[Any] | None) -> Iterator[str]:
    """The answer is a count, a list of ids or of hits, or None after the prompt."""
    if answer is None:
        return
    if isinstance(answer, dict):
        yield str(answer["count"])
    elif not answer:
        click.echo("No document matches.", err=True)
    elif isinstance(answer[0], str):
        yield from answer
    else:
        if "expanded_query" in answer[0]:
            terms = ("{term} {weight:.4f}".format_map(t) for t in answer[0]["expanded_query"])
            yield f"Expanded query: {', '.join(terms)}"
        for rank, hit in enumerate(answer, 1):
            yield from _hit_lines(rank, hit)


def _hit_lines(rank: int, hit: Json) -> Iterator[str]:
    id, title = escape_control_chars(hit["id"]), escape_control_chars(hit["title"])
    heading = f"{rank:>2}. {hit['score']:.4f}  {id}  {click.style(title, bold=True)}"
    yield printing.Styled(heading.rstrip())
    if hit["url"] and hit["url"] != hit["id"]:
        yield f"    {hit['url']}"
    for name, value in hit.get("fields", {}).items():
        shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        yield f"    {name}: {shown}"
    if text := hit.get("snippet"):
        yield printing.Styled(f"    {_highlighted(text, hit['highlights'])}")
    yield from map(_score_part, hit.get("explanation", ()))


def _score_part(part: Json) -> str:
    line = "    {score:8.4f}  {part}".format_map(part)
    if part.get("tf"):
        line += ": {query_tf:.4g} in the query, df {df:,}, idf {idf:.4f}, tf ".format_map(part)
        line += " + ".join(f"{count} in {field}" for field, count in part["tf"].items())
    if part.get("inexact"):
        line += ", weighed down as an inexact match"
    return line


def _highlighted(text: str, spans: list[list[int]]) -> str:
    parts, done = [], 0
    for start, end in spans:
        match = click.style(escape_control_chars(text[start:end]), fg="yellow", bold=True)
        parts += [escape_control_chars(text[done:start]), match]
        done = end
    return "".join(parts) + escape_control_chars(text[done:])


@command(_lines)
@opened
@click.argument("query", required=False)
@how_many
@click.option("--all", "everything", is_flag=True, help="Every match.")
@click.option("--model", type=click.Choice(MODELS, False), default="bm25", show_default=True)
@ranking_options
@click.option("--language", metavar="CODE,...", help="Only documents in these languages: de,fr.")
@click.option("--boolean", is_flag=True, help="Read AND, OR, NOT, NEAR/n, phrases and prefixes.")
@click.option("--ids", is_flag=True, help="With --boolean: the ids of all matches, unranked.")
@click.option("--count", is_flag=True, help="With --boolean: the number of matches.")
@click.option("--columns", default="", metavar="NAME,...", help="Stored fields to show: date,host.")
@click.option("--explain", is_flag=True, help="Break each score into its parts.")
@click.option("--snippets/--no-snippets", default=True, help="Show a passage of each document.")
def search(
    corpus: corpusmill.Corpus,
    query: str | None,
    k: int,
    everything: bool,
    ids: bool,
    count: bool,
    **options: Any,
) -> Any:
    """Rank documents for a query. Without one, prompt for queries."""
    if (ids and count) or ((ids or count) and not options["boolean"]):
        raise InputError("--ids and --count go with --boolean, one at a time")
    if (ids or count) and (options["per_host"] or options["columns"]):
        raise InputError("--per-host and --columns apply to ranked hits, not to --ids or --count")

    scope = {name: options[name] for name in ("fields", "language", "where")}

    def ask(text: str) -> Any:
        if count:
            return {"count": corpus.count(text, **scope)}
        if ids:
            return corpus.match(text, **scope)
        return corpus.search(text, None if everything else k, **options)

    if query is not None:
        return ask(query)
    if click.get_current_context().params["as_json"]:
        raise InputError("--json needs a query. For a file of them, use: corpusmill batch")
    # A wrong option, or a stage that is missing, is reported before the first prompt.
    corpus.search("", **{name: value for name, value in options.items() if name != "boolean"})
    return _prompt(ask)


def _prompt(ask: Callable[[str], Any]) -> None:
    """Answer queries until the input ends or is interrupted. A bad query is only reported."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if at_terminal := sys.stdin.isatty() and sys.stdout.isatty():
        import readline  # noqa: F401 - gives `input` line editing and a history
    while True:
        try:
            if query := input("search> " if at_terminal else "").strip():
                for line in [*_lines(ask(query)), ""]:
                    printing.echo_line(line)
        except InputError as error:
            show_error(error)
        except (EOFError, KeyboardInterrupt):
            click.echo(nl=at_terminal)
            return


@command(printing.table)
@opened
@click.argument("id")
@click.option("--by", type=click.Choice(RELATIONS), default="cosine", show_default=True)
@how_many
def related(corpus: corpusmill.Corpus, id: str, by: str, k: int) -> Any:
    """List the documents that are most like one, by their words or their links."""
    return corpus.related(id, k, by=by)


def _count_lines(answer: Json) -> Iterator[str]:
    yield from printing.one_row({key: answer[key] for key in ("count", "documents")})
    for place in answer.get("places", ()):
        yield f"{place['id']}, word {place['position']:,}"
        yield printing.Styled(f"    {_highlighted(place['context'], place['highlights'])}")


@command(_count_lines, "count")
@opened
@click.argument("phrase")
@click.option("--places", type=click.IntRange(1), metavar="N", help="List the first N matches.")
def count_phrase(corpus: corpusmill.Corpus, phrase: str, places: int | None) -> Any:
    """Count a word sequence of any length exactly, and show where it stands."""
    return corpus.count_phrase(phrase, places=places)


COMMANDS = (search, count_phrase, related)
