"""The commands for test collections."""

import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import ranking_options, remote, stacked, which_snapshot
from corpusmill.search.searcher import MODELS
from corpusmill.store.records import Json

_HEADLINE = ["AP", "nDCG@10", "RR", "P@10", "R@100"]
_MOST_COLUMNS = 10
_SIGNIFICANT = 0.05


_search_options = stacked(
    ranking_options,
    click.option("--boolean", is_flag=True, help="The queries are Boolean."),
    click.option("--drop-query-id", is_flag=True, help="Drop a result with its topic's id."),
    click.option(
        "--topic-ids",
        type=click.Choice(["file", "position"]),
        default="file",
        help="The ids in the file, or 1, 2, 3 in its order.",
    ),
    click.option("--topic-field", default="title", metavar="A,B", help="Of title, desc and narr."),
    which_snapshot,
)


def _figure(value: float | None, p_value: float | None = None) -> str:
    if value is None:
        return "-"
    mark = "*" if p_value is not None and p_value < _SIGNIFICANT else ""
    return (f"{value:,}" if isinstance(value, int) else f"{value:.4f}") + mark


def _grid(corner: str, rows: Json) -> Iterator[str]:
    """A row for each system, unless there are too many measures to fit."""
    columns = list(next(iter(rows.values())))
    if len(columns) > _MOST_COLUMNS:
        # No file's name is empty, so none can take the place of the first column.
        return printing.table([{"": c} | {r: rows[r][c] for r in rows} for c in columns])
    return printing.table([{corner: name} | row for name, row in rows.items()])


def _scores(result: Json) -> Iterator[str]:
    baseline, first = next(iter(result.items()))
    asked = click.get_current_context().params["measures"]
    tunings = {name: system["tuning"] for name, system in result.items() if "tuning" in system}
    optimized = [tuning["measure"] for tuning in tunings.values()]
    measured = list(takewhile(lambda key: key != "topics", first))  # the measures come first
    names = measured if asked else [*_HEADLINE, *optimized]
    for name, system in result.items():
        for details in (_topics(name, system, names), _curves(name, system)):
            if details:
                yield from (*printing.table(details), "")
    rows = {}
    for name, system in result.items():
        rows[name] = {m: _figure(system[m], system.get("p_values", {}).get(m)) for m in names}
        if first["index_bytes"] is not None:
            searched = system["index_bytes"] is not None
            rows[name]["ms/query"] = f"{system['query_ms']:.1f}" if searched else "-"
            rows[name]["index MB"] = f"{system['index_bytes'] / 1e6:,.2f}" if searched else "-"
    yield from _grid("system", rows)
    yield f"Judged topics: {first['topics']:,}."
    if len(result) > 1:
        yield f"* differs from {baseline}: paired t-test, p < {_SIGNIFICANT}."
    for name, tuning in tunings.items():
        yield from _tuning(name, tuning)


def _tuning(name: str, tuning: Json) -> Iterator[str]:
    measure, points = tuning["measure"], len(tuning["grid"])
    yield ""
    yield f"{name} searched each fold with the best of {points:,} points on the other folds:"
    yield from printing.table(
        [
            {"fold": number, "topics": len(fold["topics"])}
            | {key: _as_typed(value) for key, value in fold["settings"].items()}
            | {f"{part} {measure}": _figure(fold[part]) for part in ("train", "test")}
            for number, fold in enumerate(tuning["folds"], 1)
        ]
    )
    best = (f"{key}={_as_typed(value)}" for key, value in tuning["settings"].items())
    yield "For new queries: " + " ".join(f"--set {shlex.quote(setting)}" for setting in best)
    yield (
        f"That is the best point on all topics. Its {measure} there, "
        f"{_figure(tuning['best_on_all_topics'])}, is not held out: report {name}'s."
    )


def _as_typed(setting: Any) -> str:
    return ",".join(map(str, setting)) if isinstance(setting, list) else str(setting)


def _topics(name: str, system: Json, names: list[str]) -> list[Json]:
    return [
        {"system": name, "topic": topic} | {measure: _figure(values[measure]) for measure in names}
        for topic, values in system.get("per_topic", {}).items()
    ]


def _curves(name: str, system: Json) -> list[Json]:
    curves = system.get("curves", {})
    keys = [key for key in ("precision", "recall", "false_positive_rate") if curves.get(key)]
    return [
        {"system": name, "rank": at + 1} | {key: _figure(curves[key][at]) for key in keys}
        for at in range(len(curves.get("recall", ())))
    ]


def _written(result: Json) -> Iterator[str]:
    yield "Wrote {results:,} results for {topics:,} topics to {output}".format_map(result)


@command(_scores, "eval")
@click.argument("root", required=False)
@click.option("--topics", metavar="FILE", help="The queries.")
@click.option("--qrels", metavar="FILE", required=True, help="The judgments.")
@click.option("--model", "models", multiple=True, metavar="M", help=f"Of {', '.join(MODELS)}.")
@click.option("--run", "runs", multiple=True, metavar="FILE", help="Another system's TREC run.")
@click.option("--measure", "measures", multiple=True, metavar="M", help="Such as P@5, or `all`.")
@click.option("--depth", type=click.IntRange(1), help="By default 1000, and the whole of a --run.")
@click.option("--per-topic", is_flag=True, help="Also show each topic's values.")
@click.option("--curves", is_flag=True, help="Also show the points of the curves.")
@click.option("--plot", metavar="FILE", help="Draw the curves, as .png, .svg or .pdf.")
@click.option("--run-dir", metavar="FOLDER", help="Keep each model's results as MODEL.run.")
@click.option("--allow-missing-topics", is_flag=True, help="A judged topic with no query scores 0.")
@click.option("--grades", type=click.Choice(["gains", "smart"]), help="In SMART's, 1 is best.")
@click.option("--documents", type=click.IntRange(1), help="The collection's size, without ROOT.")
@click.option(
    "--grid",
    multiple=True,
    metavar="search.KEY=A,B",
    help="Values to tune a setting over, by cross-validation.",
)
@click.option("--folds", type=click.IntRange(2), help="Of the topics, for --grid. By default 5.")
@click.option(
    "--optimize", metavar="M", help="What --grid maximizes. By default the first measure."
)
@_search_options
def evaluate(grid: tuple[str, ...], **arguments: Any) -> Any:
    """Score ranking models, or run files, against relevance judgments.

    --model, --run, --measure and --grid may be repeated. The first system is the baseline of the
    significance test.
    """
    from corpusmill.evaluation.grid import parse_grid

    return corpusmill.evaluate(grid=parse_grid(grid) or None, **arguments)


_batch_options = stacked(
    click.argument("root"),
    click.option("--topics", metavar="FILE", required=True, help="The queries."),
    click.option("--output", metavar="RUN", required=True, help="The file to write."),
    click.option("--model", default="bm25", metavar="M", help=f"Of {', '.join(MODELS)}."),
    click.option("--depth", type=click.IntRange(1), default=1000, help="By default 1000."),
    _search_options,
)


@command(_written)
@_batch_options
@click.option(
    "--spark/--no-spark", default=None, help="Share the topics among Spark tasks. By default not."
)
@remote
def batch(**arguments: Any) -> Any:
    """Search for every topic of a file, and write a TREC run."""
    return corpusmill.search_topics(**arguments)


@command(_written)
@_batch_options
@click.option("--spark/--no-spark", default=True, hidden=True)
@remote
def batch_job(**arguments: Any) -> Any:
    """Search for every topic of a file in Spark tasks, and write a TREC run."""
    return corpusmill.search_topics(**arguments)


COMMANDS = (evaluate, batch)
