"""The command line, and the entry points of the spark-submit jobs."""

import click

from corpusmill.cli import (
    asking,
    building,
    evaluating,
    exporting,
    language,
    learning,
    searching,
    upkeep,
    vectors,
)
from corpusmill.version import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="corpusmill")
def main() -> None:
    """Turn a corpus into a search index, df/idf, PageRank, HITS, n-grams and PPMI.

    Start with `corpusmill demo`. Asking a root never starts Spark.
    """


for module in (
    building,
    asking,
    searching,
    evaluating,
    language,
    vectors,
    learning,
    exporting,
    upkeep,
):
    for command in module.COMMANDS:
        main.add_command(command)


def run_job(name: str) -> None:
    """Run `build`, `refresh` or one stage, on the arguments that spark-submit passed."""
    whole = {"build": building.build, "refresh": building.refresh}
    (whole.get(name) or building.stage_command(name))()
