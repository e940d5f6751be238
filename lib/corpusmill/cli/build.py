"""The commands that build a root."""

import os
import shlex
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

import corpusmill
from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import config_file, input_format, spark_options, stacked
from corpusmill.cli.printing import escape_control_chars
from corpusmill.corpus.kept import FILTER_STAGE
from corpusmill.engine.settings import SparkSettings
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
metrics_file = click.option(
    "--metrics", metavar="FILE", help="Write the run's figures here, for Prometheus."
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
    click.option("--run-id", metavar="NAME", help="A name by which check-run finds this run."),
    metrics_file,
    spark_options,
)


def _dry_run_summary(steps: Json) -> Iterator[str]:
    estimates = {name: step["estimate"] for name, step in steps.items() if "estimate" in step}
    rows = []
    for name, step in steps.items():
        row = {"stage": name, "state": step["state"]}
        if estimates:
            for column, key in (("output", "bytes"), ("scratch", "scratch_bytes")):
                row[column] = printing.size(estimates[name][key]) if name in estimates else ""
        rows.append(row | {"reason": step["reason"]})
    yield from printing.table(rows)
    if estimates:
        output = printing.size(sum(each["bytes"] for each in estimates.values()))
        largest = sorted(each["scratch_bytes"] for each in estimates.values())
        scratch = printing.size(sum(largest[-SparkSettings.concurrent_stages :]))
        yield f"Estimated from a sample: {output} of output, and up to {scratch} of scratch space."
    if "effect" in (step := steps.get(FILTER_STAGE, {})):
        yield from _filter_effect(step["effect"], step.get("last_effect"))
    if cost := estimates.get("embed"):
        time = timedelta(seconds=max(round(cost["core_seconds"]), 1))
        yield f"Documents to embed: about {cost['documents']:,}. On one such core: {time}."


def _filter_effect(effect: Json, last: Json | None) -> Iterator[str]:
    """Beside a sample, the published counts are scaled to as many documents."""
    documents, of_sample = _judged(effect), " in a sample" if effect["sample"] else ""
    yield f"The filters would keep {effect['kept']:,} of {documents:,} documents{of_sample}."
    published, scale = "published", 1.0
    if last and effect["sample"]:
        published, scale = "published, to scale", documents / max(_judged(last), 1)
    rows = []
    for name, what in (("dropped", "documents"), ("masked_lines", "lines")):
        before = last[name] if last else {}
        for rule in sorted(effect[name] | before, key=lambda rule: -effect[name].get(rule, 0)):
            row = {"rule": rule, "hides": what, "would hide": effect[name].get(rule, 0)}
            rows.append(row | {published: round(before.get(rule, 0) * scale)} if last else row)
    if rows:
        yield from printing.table(rows)


def _judged(effect: Json) -> int:
    return effect["kept"] + sum(effect["dropped"].values())


def build_summary(result: Json) -> Iterator[str]:
    if "records" not in result:
        yield from _dry_run_summary(result["stages"])
        return
    relative = result["root"] if "://" in result["root"] else os.path.relpath(result["root"])
    root = shlex.quote(
        escape_control_chars(result["root"] if relative.startswith("..") else relative)
    )
    if not result["published"]:
        yield f"Nothing to do: snapshot {result['snapshot']} of {root} is current."
        return
    yield (
        f"Published snapshot {result['snapshot']} of {root} in {result['seconds']:.0f} s: "
        f"{result['documents']:,} documents, {result['links']['kept']:,} links."
    )
    if result["changes"] and result["snapshot"] > 1:
        yield f"Documents: {printing.counts(result['changes'])}."
    yield f"Records: {printing.counts(result['records'])}."
    yield from printing.filtered(result)
    if result["records"]["rejected"] or result["links"]["rejected"]:
        yield f"See what was rejected: corpusmill rejects {root}"
    ready = {name for name, step in result["stages"].items() if step["state"] != "skipped"}
    if "report" in result:
        yield f"Open its report in a browser: {escape_control_chars(result['report'])}"
    yield "Try next:"
    for question in result.get("examples") or _first_question(ready):
        name, _, rest = question.partition(" ")
        yield f"  corpusmill {name} {root} {rest}".rstrip()


def _first_question(ready: set[str]) -> list[str]:
    if "idf" in ready:
        return ['search "your words"']
    return ["ranks" if "pagerank" in ready else "status"]


@command(build_summary)
@click.option("--out", required=True, metavar="ROOT", help="The folder that holds the result.")
@_stages
@_replace
@_build_options
def build(**arguments: Any) -> Any:
    """Build a root from files, folders or patterns.

    Stages that are current are skipped. Without INPUT, the root's own inputs are used.
    """
    return corpusmill.build(**arguments)


@command(build_summary)
@click.argument("root")
@click.option("--delete", metavar="IDS_FILE", help="Remove these documents; one id a line.")
@click.option("--prune", is_flag=True, help="Remove the documents of files that are gone.")
@click.option(
    "--reread", is_flag=True, help="Read unchanged files too, as this release reads them."
)
@click.option("--compact", is_flag=True, help="Merge all segments that would gain by it.")
@_stages
@_build_options
def refresh(**arguments: Any) -> Any:
    """Add inputs to a root, read changed files again, and update its stages."""
    return corpusmill.refresh(**arguments)


def stage_command(stage: str) -> click.Command:
    @command(build_summary, stage)
    @click.argument("out", metavar="ROOT")
    @_replace
    @_build_options
    def run(**arguments: Any) -> Any:
        """Run this stage on a root, after any stale stage that it needs."""
        return corpusmill.build(stages=stage, **arguments)

    return run


@command(build_summary)
@click.option("--out", default="corpusmill-demo", show_default=True, metavar="ROOT")
@spark_options
def demo(out: str, settings: Json, spark: Any) -> Any:
    """Build a small linked encyclopedia that ships with corpusmill, and its report."""
    articles = Path(__file__).parents[1] / "demo" / "articles.jsonl"
    result = corpusmill.build(articles, out, settings=settings, spark=spark)
    reach = {key: value for key, value in settings.items() if key.startswith("storage.")}
    report = corpusmill.open(out, settings=reach).report(f"{result['root']}/report.html")
    return result | {"examples": _DEMO_QUESTIONS, "report": report["output"]}


COMMANDS = (demo, build, refresh)
