"""The command line, and the entry points of the spark-submit jobs."""

import click

from corpusmill.cli import asking, building
from corpusmill.version import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="corpusmill")
def main() -> None:
    """Turn a corpus into a search index, df/idf, PageRank, HITS, n-grams and PPMI.

    Start with `corpusmill demo`. Only demo, build and doctor start Spark.
    """


for command in (*building.COMMANDS, *asking.COMMANDS):
    main.add_command(command)


def run_job(name: str) -> None:
    """Run the job of one stage, or `build`, on the arguments that spark-submit passed."""
    (building.build if name == "build" else building.stage_command(name))()
