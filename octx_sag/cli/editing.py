"""Take content from a person: from a file, or from their editor."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from octx import new_id
from octx_sag.cli.common import is_interactive, notify
from octx_sag.errors import Refused
from octx_sag.storage.home import Home

if TYPE_CHECKING:
    from octx_sag.knowledge.content import Content


def read_content(path: str) -> "Content":
    """Content from a YAML or JSON file, or from standard input for `-`."""
    from octx_sag.knowledge.editable import parse_content

    with click.open_file(path, "rb") as file:
        return parse_content(file.read(), "standard input" if path == "-" else path)


@contextmanager
def editor(home: Home, suffix: str) -> Iterator[Callable[[bytes], bytes]]:
    """Yield a function that opens the editor. If the block then fails, what was typed is kept in a file."""
    typed = None

    def edit(text: bytes) -> bytes:
        nonlocal typed
        if not (is_interactive() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
            raise click.UsageError("There is no terminal and no $EDITOR. Give the text in a file instead.")
        edited = click.edit(text, extension=suffix, require_save=False) or b""
        if not edited.strip():
            raise Refused("The file was left empty, so nothing changed.")
        typed = edited if edited != text else typed
        return edited

    try:
        yield edit
    except BaseException:
        if typed:
            kept = Path(home.path, "unsaved", new_id()[-8:] + suffix)
            kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            kept.write_bytes(typed)
            notify(f"What you typed is kept in {kept}")
        raise


def edit_content(edit: Callable[[bytes], bytes], text: str) -> "Content":
    """Have a person edit content. On a terminal, they can go back and mend a mistake."""
    from octx_sag.knowledge.editable import parse_content

    data = text.encode()
    while True:
        data = edit(data)
        try:
            return parse_content(data, "the edited content")
        except Refused as error:
            if not is_interactive():
                raise
            notify(error.message)
            click.confirm("Edit again?", default=True, abort=True)


def asked_reason(given: str) -> str:
    """The reason for a decision: the one `given`, else what a person at a terminal answers. It may be empty."""
    if given or not is_interactive():
        return given
    return str(click.prompt("Reason (Enter for none)", default="", show_default=False, err=True)).strip()
