"""The commands that may start Spark."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing, summaries
from corpusmill.cli.command import command
from corpusmill.cli.options import config_file, input_format, stacked
from corpusmill.config import Settings
from corpusmill.store.records import Json

_DEMO_QUESTIONS = [
    'search "ocean tides moon"',
    "ranks",
    "term whales",
    'ngram "around the sun"',
    "ppmi solar system",
    "similar tea",
]


_replace = click.option(
    "--replace", is_flag=True, help="Mend what is damaged; with INPUT, start over."
)
_stages = click.option("--stages", metavar="A,B", help="Only these and what they need, or `all`.")


_build_options = stacked(
    click.argument("inputs", nargs=-1, metavar="[INPUT]..."),
    click.option("--links", multiple=True, metavar="FILE", help="An edge file."),
    click.option(
        "--block", metavar="FILE", help="Keep out for good: ids, URLs, host:NAME, prefix:URL."
    ),
    click.option("--unblock", metavar="FILE", help="Lift these blocks."),
    input_format,
    config_file,
    click.option("--allow-shrink", is_flag=True, help="Lift refresh.max_shrink for this run."),
    click.option("--dry-run", is_flag=True, help="Say what is stale, and the space it needs."),
)


def _diagnosis(result: Json) -> Iterator[str]:
    return printing.table(
        [{**check, "ok": "yes" if check["ok"] else "NO"} for check in result["checks"]]
    )


@command(summaries.build_summary)
@click.option("--out", required=True, metavar="ROOT", help="The folder that holds the result.")
@_stages
@_replace
@_build_options
def build(**arguments: Any) -> Any:
    """Build a root from files, folders or patterns.

    Stages that are current are skipped. Without INPUT, the root's own inputs are used.
    """
    return corpusmill.build(**arguments)


@command(summaries.build_summary)
@click.argument("root")
@click.option("--delete", metavar="IDS_FILE", help="Remove these documents; one id a line.")
@click.option("--prune", is_flag=True, help="Remove the documents of files that are gone.")
@click.option("--compact", is_flag=True, help="Merge all segments that would gain by it.")
@_stages
@_build_options
def refresh(**arguments: Any) -> Any:
    """Add inputs to a root, read changed files again, and update its stages."""
    return corpusmill.refresh(**arguments)


def stage_command(stage: str) -> click.Command:
    @command(summaries.build_summary, stage)
    @click.argument("out", metavar="ROOT")
    @_replace
    @_build_options
    def run(**arguments: Any) -> Any:
        """Run this stage on a root, after any stale stage that it needs."""
        return corpusmill.build(stages=stage, **arguments)

    return run


@command(summaries.build_summary)
@click.option("--out", default="corpusmill-demo", show_default=True, metavar="ROOT")
def demo(out: str, settings: Json) -> Any:
    """Build a small linked encyclopedia that ships with corpusmill, and its report."""
    articles = Path(__file__).parents[1] / "demo" / "articles.jsonl"
    result = corpusmill.build(articles, out, settings=settings)
    reach = {key: value for key, value in settings.items() if key.startswith("storage.")}
    report = corpusmill.open(out, settings=reach).report(f"{result['root']}/report.html")
    return result | {"examples": _DEMO_QUESTIONS, "report": report["output"]}


@command(_diagnosis)
def doctor(settings: Json) -> Any:
    """Check that Java, Spark and the compiled kernels work here."""
    from corpusmill.pipeline.doctor import diagnose

    return diagnose(Settings().changed(settings))


COMMANDS = (demo, build, refresh, doctor)
