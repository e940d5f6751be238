"""What every command shares: `--json`, `--set`, messages on standard error, and exit codes."""

import atexit
import gc
import json
import logging
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable
from functools import wraps
from types import TracebackType
from typing import Any

import click

from corpusmill.cli.printing import echo_line, escape_control_chars, escape_lines
from corpusmill.cli.progress import ProgressBar
from corpusmill.engine import progress
from corpusmill.errors import CorpusmillError
from corpusmill.pipeline.settings import parse_assignments


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "note: " if record.levelno >= logging.WARNING else ""
        # A bar takes the place of the stream, which click would look past.
        click.echo(prefix + escape_control_chars(record.getMessage()), sys.stderr)


def _log_to_standard_error() -> None:
    log = logging.getLogger("corpusmill")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())  # py4j logs its own stack traces
    if sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown"):
        progress.log.handlers, progress.log.propagate = [ProgressBar()], False
        progress.log.setLevel(logging.DEBUG)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click repeats a surplus argument as it is, and a shell's `*` makes one of any file."""
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            message = error.format_message()
            if escape_lines(message) == message:
                raise
            raise click.UsageError(escape_lines(message), ctx) from None


def show_error(error: CorpusmillError) -> None:
    click.echo("error: " + escape_lines(str(error)), err=True)


def _show_crash(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """A library's exception may quote the bytes that it failed on."""
    text = "".join(traceback.format_exception(kind, error, trace))
    click.echo(escape_lines(text), err=True, nl=False)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    """A library's warning may quote a label, as Matplotlib's does for a missing glyph."""
    click.echo(escape_lines(f"{category.__name__}: {message}"), err=True)


def command(
    show: Callable[[Any], Iterable[str]], name: str | None = None
) -> Callable[[Callable[..., Any]], click.Command]:
    """Make a command of a function that takes `settings` and returns what `--json` prints."""

    def decorate(answer: Callable[..., Any]) -> click.Command:
        @click.command(name, cls=_Command)
        @click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
        @click.option(
            "--set", "assignments", multiple=True, metavar="SECTION.KEY=VALUE", help="A setting."
        )
        @wraps(answer)
        def run(as_json: bool, assignments: tuple[str, ...], **arguments: Any) -> None:
            atexit.register(gc.freeze)  # or exiting would collect all that the libraries have made
            _log_to_standard_error()
            sys.excepthook, warnings.showwarning = _show_crash, _show_warning
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a scheduler stops a job
            try:
                result = answer(settings=parse_assignments(assignments), **arguments)
            except KeyboardInterrupt:
                message = "error: interrupted."
                if "spark" in arguments:
                    message += " The next run goes on from the finished work."
                click.echo(message, err=True)
                sys.exit(CorpusmillError.exit_code)
            except CorpusmillError as error:
                show_error(error)
                sys.exit(error.exit_code)
            for line in [json.dumps(result)] if as_json else show(result):
                echo_line(line)
            if isinstance(result, dict) and result.get("ok") is False:
                sys.exit(CorpusmillError.exit_code)

        return run

    return decorate
