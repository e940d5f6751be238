"""How is corpusmill called from a shell, or by spark-submit?

In come a command's arguments, which go to the function of the same subject in `api`. Out come its
result, as text or JSON, and an exit code.
"""

import click

from corpusmill.cli.contents import LazyCommands, Sections
from corpusmill.version import __version__


@click.group(
    cls=Sections, commands=LazyCommands(), context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="corpusmill")
def main() -> None:
    """Turn a corpus into a search index, link ranks, language models and word vectors.

    Start with `corpusmill demo`. Every command has --help with an example, and --json.
    """


def run_job(name: str) -> None:
    """Run `build`, `refresh` or one stage, on the arguments that spark-submit passed."""
    from corpusmill.cli import build

    whole = {"build": build.build, "refresh": build.refresh}
    (whole.get(name) or build.stage_command(name))()
