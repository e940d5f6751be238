"""The commands that may start Spark."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from corpusmill import api
from corpusmill.cli import printing
from corpusmill.cli.command import command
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


_replace = click.option("--replace", is_flag=True, help="Let other inputs replace the root's.")
_stages = click.option("--stages", metavar="A,B", help="Only these and what they need, or `all`.")


def _build_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--dry-run", is_flag=True, help="Say what is stale, and the space it needs."),
        click.option("--allow-shrink", is_flag=True, help="Lift refresh.max_shrink for this run."),
        click.option("--config", metavar="FILE", help="Settings in TOML."),
        click.option("--format", metavar="NAME", help="By default it follows from each file."),
        click.option("--links", multiple=True, metavar="FILE", help="An edge file."),
        click.argument("inputs", nargs=-1, metavar="[INPUT]..."),
    ):
        function = option(function)
    return function


@command(printing.build_summary)
@click.option("--out", required=True, metavar="ROOT", help="The folder that holds the result.")
@_stages
@_replace
@_build_options
def build(**arguments: Any) -> Any:
    """Build a root from files, folders or patterns.

    Stages that are current are skipped. Without INPUT, the root's own inputs are used.
    """
    return api.build(**arguments)


@command(printing.build_summary)
@click.argument("root")
@click.option("--delete", metavar="IDS_FILE", help="Remove these documents; one id a line.")
@click.option("--prune", is_flag=True, help="Remove the documents of files that are gone.")
@click.option("--compact", is_flag=True, help="Merge all segments that would gain by it.")
@_stages
@_build_options
def refresh(**arguments: Any) -> Any:
    """Add inputs to a root, read changed files again, and update its stages."""
    return api.refresh(**arguments)


def stage_command(stage: str) -> click.Command:
    @command(printing.build_summary, stage)
    @click.argument("out", metavar="ROOT")
    @_replace
    @_build_options
    def run(**arguments: Any) -> Any:
        """Run this stage on a root, after any stale stage that it needs."""
        return api.build(stages=stage, **arguments)

    return run


@command(printing.build_summary)
@click.option("--out", default="corpusmill-demo", show_default=True, metavar="ROOT")
def demo(out: str, settings: Json) -> Any:
    """Build a small linked encyclopedia that ships with corpusmill, and its report."""
    articles = Path(__file__).parents[1] / "demo" / "articles.jsonl"
    result = api.build(articles, out, settings=settings)
    reach = {key: value for key, value in settings.items() if key.startswith("storage.")}
    report = api.open(out, settings=reach).report(f"{result['root']}/report.html")
    return result | {"examples": _DEMO_QUESTIONS, "report": report["output"]}


@command(printing.diagnosis)
def doctor(settings: Json) -> Any:
    """Check that Java, Spark and the compiled kernels work here."""
    from corpusmill.pipeline.doctor import diagnose

    return diagnose(Settings().changed(settings))


COMMANDS = (demo, build, refresh, doctor)
