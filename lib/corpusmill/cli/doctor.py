"""The commands that prepare an installation, and try out a machine, a root and a cluster."""

from collections.abc import Iterator
from typing import Any

import click

from corpusmill.cli import printing
from corpusmill.cli.command import command
from corpusmill.cli.options import config_file, remote
from corpusmill.pipeline.settings import Settings, read_config
from corpusmill.store.records import Json


def _diagnosis(result: Json) -> Iterator[str]:
    return printing.table(
        [{**check, "ok": "yes" if check["ok"] else "NO"} for check in result["checks"]]
    )


@command(_diagnosis)
@click.argument("root", required=False)
@click.option("--master", metavar="URL", help="Run under spark-submit, with this master.")
@click.option("--properties-file", metavar="FILE", help="The same, with these Spark properties.")
@remote
@config_file
@click.option(
    "--wait",
    type=click.IntRange(1),
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="For the first executor.",
)
def doctor(
    root: str | None,
    master: str | None,
    properties_file: str | None,
    spark: str | None,
    config: str | None,
    wait: int,
    settings: Json,
) -> Any:
    """Check that Spark, its memory, the compiled kernels and the storage of ROOT work."""
    from corpusmill.api.doctor import diagnose, diagnose_submitted

    chosen = Settings().changed(read_config(config, settings) | settings)
    if not master and not properties_file:
        return diagnose(chosen, root, spark, wait)
    if spark:
        raise click.UsageError("--remote excludes --master and --properties-file.")
    options = ["--master", master] if master else []
    options += ["--properties-file", properties_file] if properties_file else []
    arguments = [f"--wait={wait}", *(f"--set={key}={value}" for key, value in settings.items())]
    arguments += [f"--config={config}"] if config else []
    return diagnose_submitted(options, [*arguments, "--", root] if root else arguments)


def _prepared(result: Json) -> Iterator[str]:
    yield f"Kernels are compiled in {result['kernels']}."
    if result["classes"]:
        yield f"Spark's classes are archived in {result['classes']}."


@command(_prepared)
def prepare(settings: Json) -> Any:
    """Make builds start sooner: compile the kernels, and archive Spark's classes for Java."""
    from corpusmill.api.prepare import prepare_installation

    Settings().changed(settings)  # it needs none, but a slip is still refused
    return prepare_installation()


COMMANDS = (doctor, prepare)
