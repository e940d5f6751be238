"""The options that several commands have."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

config_file = click.option("--config", metavar="FILE", help="Settings in TOML.")
how_many = click.option(
    "-k", type=click.IntRange(1), default=10, show_default=True, help="How many."
)
input_format = click.option(
    "--format", metavar="NAME", help="By default it follows from each file."
)
which_snapshot = click.option("--snapshot", type=click.IntRange(1), help="By default the latest.")


def stacked(*decorators: Decorator) -> Decorator:
    """As if written one above the other."""
    return lambda function: reduce(lambda f, decorate: decorate(f), reversed(decorators), function)
