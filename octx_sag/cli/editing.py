"""What the knowledge commands share: the editor, lists, and common options."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from octx import new_id
from octx_sag.cli.common import is_interactive, notify
from octx_sag.errors import Refused
from octx_sag.storage.home import Home

if TYPE_CHECKING:
    from octx_sag.knowledge.content import Content

_F = TypeVar("_F", bound=Callable[..., Any])

EXISTING_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
reason_option = click.option("--reason", default="", help="Why. It stays in this home.")
version_option = click.option(
    "--expect-version", type=int, metavar="N", help="Change nothing unless it is still at this version."
)


def paging_options(command: _F) -> _F:
    """Add `--limit` and `--offset`."""
    command = click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many.")(command)
    return click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="Show this many.")(
        command
    )


def columns(header: Sequence[str], rows: Sequence[Sequence[object]], empty: str, next_offset: int | None = None) -> str:
    """Aligned rows, one a line whatever their text holds, or `empty` if there are none."""
    cells = [[" ".join(str(cell).split()) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    more = [] if next_offset is None else [f"There are more: --offset {next_offset}"]
    return "\n".join(lines + more) if rows else empty


def confirm_shown(text: str, question: str, agreed: bool) -> None:
    """On a terminal, show `text` and stop unless the person agrees."""
    if is_interactive() and not agreed:
        notify(text)
        click.confirm(question, abort=True)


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
