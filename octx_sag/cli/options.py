"""The options that several groups of commands take."""

import functools
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    """One decorator that adds all of `options`, in this order."""
    return lambda command: functools.reduce(lambda decorated, option: option(decorated), reversed(options), command)


EXISTING_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)

paging_options = together(
    click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="Show this many."),
    click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many."),
)
reason_option = click.option("--reason", default="", help="Why. It stays in this home.")
needed_reason_option = click.option("--reason", required=True, help="Why. It stays in this home.")
version_option = click.option(
    "--expect-version", type=int, metavar="N", help="Change nothing unless it is still at this version."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Confirm without being asked.")
answerer_option = click.option("--model", default="handed in", metavar="NAME", help="Who wrote the answer.")
