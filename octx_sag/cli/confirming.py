"""Ask a person before a step. Without their yes, every command exits 3 and changes nothing."""

import sys
from collections.abc import Callable
from typing import TypeVar

import click

from octx_sag.cli.common import is_interactive, notify
from octx_sag.errors import ConfirmationRequired

_R = TypeVar("_R")


def ask(text: str, question: str) -> None:
    """Show `text`, and exit unless the person agrees."""
    notify(text)
    if not click.confirm(question, err=True):
        notify("Nothing changed.")
        sys.exit(3)


def confirm_shown(text: str, question: str, agreed: bool) -> None:
    """For a step that a script may take unasked: `ask` on a terminal, unless the person has `agreed` already."""
    if is_interactive() and not agreed:
        ask(text, question)


def confirmed(action: Callable[[bool], _R], yes: bool) -> _R:
    """Run `action(confirm)`. If it needs a confirmation, ask on a terminal; elsewhere exit with the plan."""
    try:
        return action(yes)
    except ConfirmationRequired as error:
        if not is_interactive():
            raise ConfirmationRequired(f"{error.message} To go on, add --yes.", error.plan) from None
        ask(error.message, "Go on?")
    return action(True)
