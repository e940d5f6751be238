"""What every command shares: `--json`, `--set`, messages on standard error, and exit codes."""

import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

from corpusmill.cli.printing import harmless
from corpusmill.config import parse_assignments
from corpusmill.errors import CorpusmillError


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "note: " if record.levelno >= logging.WARNING else ""
        click.echo(prefix + harmless(record.getMessage()), err=True)


def show_error(error: CorpusmillError) -> None:
    click.echo("error: " + "\n".join(map(harmless, str(error).split("\n"))), err=True)


def command(
    show: Callable[[Any], Iterable[str]], name: str | None = None
) -> Callable[[Callable[..., Any]], click.Command]:
    """Make a command of a function that takes `settings` and returns what `--json` prints."""

    def decorate(answer: Callable[..., Any]) -> click.Command:
        @click.command(name)
        @click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
        @click.option(
            "--set", "assignments", multiple=True, metavar="SECTION.KEY=VALUE", help="A setting."
        )
        @wraps(answer)
        def run(as_json: bool, assignments: tuple[str, ...], **arguments: Any) -> None:
            log = logging.getLogger("corpusmill")
            log.handlers, log.propagate = [_Messages()], False
            log.setLevel(logging.INFO)
            logging.getLogger().addHandler(logging.NullHandler())  # py4j logs its own stack traces
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a scheduler stops a job
            try:
                result = answer(settings=parse_assignments(assignments), **arguments)
            except KeyboardInterrupt:
                resumes = " The next run goes on from the finished work." * ("dry_run" in arguments)
                click.echo(f"error: interrupted.{resumes}", err=True)
                sys.exit(CorpusmillError.exit_code)
            except CorpusmillError as error:
                show_error(error)
                sys.exit(error.exit_code)
            for line in [json.dumps(result)] if as_json else show(result):
                click.echo(line, color=False if os.environ.get("NO_COLOR") else None)
            if isinstance(result, dict) and result.get("ok") is False:
                sys.exit(CorpusmillError.exit_code)

        return run

    return decorate
