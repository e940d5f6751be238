"""The commands for the link graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import how_many, opened
from corpusmill.graph.levels import LEVELS
from corpusmill.graph.reader import MEASURES
from corpusmill.store.records import Json

_level = click.option("--level", type=click.Choice(list(LEVELS)), default="page", show_default=True)


def _impact(rows: Sequence[Json]) -> Iterator[str]:
    return printing.table([row | {"year": str(row["year"])} for row in rows])


def _degrees(result: Json) -> Iterator[str]:
    """Show the distributions in ranges of degrees that double in width."""
    yield "{nodes:,} nodes, {edges:,} edges, mean degree {mean:.6g}".format_map(result)
    if result["left_out"]:
        yield f"Pages left out for want of a host: {result['left_out']:,}"
    nodes: Counter[tuple[str, int]] = Counter()
    for side in ("in", "out"):
        yield f"{side.title()}-degree: " + "median {median:,}, max {max:,}".format_map(result[side])
        for row in result[side]["distribution"]:
            nodes[side, row["degree"].bit_length()] += row["nodes"]
    rows = []
    for bits in sorted({bits for _, bits in nodes}):
        span = f"{2 ** (bits - 1):,}-{2**bits - 1:,}" if bits > 1 else str(bits)
        rows.append(
            {"degree": span, "nodes (in)": nodes["in", bits], "nodes (out)": nodes["out", bits]}
        )
    yield from printing.table(rows)


@command(printing.table)
@opened
@click.option("--by", type=click.Choice(list(MEASURES)), default="pagerank", show_default=True)
@how_many
@click.option("--all", "everything", is_flag=True, help="Every node.")
@_level
@click.option("--query", help="Rank the authorities or hubs around this query's results.")
def ranks(corpus: corpusmill.Corpus, by: str, k: int, everything: bool, **options: Any) -> Any:
    """List the best nodes of the link graph."""
    return corpus.ranks(by, None if everything else k, **options)


@command(_degrees)
@opened
@_level
def degrees(corpus: corpusmill.Corpus, level: str) -> Any:
    """Show how many nodes have each in-degree and out-degree."""
    return corpus.degrees(level=level)


@command(_impact)
@opened
@click.option("--venue", help="Only this one.")
@click.option("--year", type=int, help="Only this one.")
def impact(corpus: corpusmill.Corpus, venue: str | None, year: int | None) -> Any:
    """List the impact factor of each venue and year."""
    return corpus.impact(venue=venue, year=year)


COMMANDS = (ranks, degrees, impact)
